from legacy_adapter.console import (  # noqa: F401
    correcting,
    declining,
    importing,
    patients,
    reconciling,
    refusal_banners,
    refusals,
    wrong_patient,
)
