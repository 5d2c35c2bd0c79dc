"""The public names for a hospital client of your own. HOSPITAL_CLIENT names the subclass."""

from legacy_adapter.outbound.hospital_client import ConsentAnswer, HospitalClient, SurveyAnswer

__all__ = ["ConsentAnswer", "HospitalClient", "SurveyAnswer"]
