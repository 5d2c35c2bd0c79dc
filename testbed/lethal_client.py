import os
import signal

from legacy_adapter.outbound.hospital_client import HospitalClient, SurveyAnswer


class LethalClient(HospitalClient):
    """Kills its own worker over one survey, as a crash in a library would."""

    def survey(self, survey_code: str) -> SurveyAnswer | None:
        if survey_code == "LETHAL":
            os.kill(os.getpid(), signal.SIGKILL)
        return super().survey(survey_code)
