from tests.legacy_adapter.intake.refused.conftest import (  # noqa: F401
    _not_paused,
    batches,
    datasets,
)
