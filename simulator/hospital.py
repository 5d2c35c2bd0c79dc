"""The hospital's side of the lookups and the results."""

import time
from collections import Counter
from typing import Any

SAMPLE_CONSENT = {
    "consentCd": "CARE",
    "title": "Use of your answers",
    "text": "Your answers are added to your medical record, where your care team can read them.",
    "requiredYn": "Y",
}


class Hospital:
    """Every survey code is configured for group ONC, unless `surveys` says otherwise."""

    def __init__(self, speed: float = 1) -> None:
        self.speed = speed  # a factor on the real latencies
        self.surveys: dict[str, dict[str, Any] | None] = {
            "UNCONFIGURED": None,
            "CARD1": {"srvyNo": "CARD1", "grpCd": "CARD", "validDays": 14},
        }
        self.consents: dict[str, list[dict[str, str]]] = {"SV1": [SAMPLE_CONSENT]}
        self.deliveries: list[dict[str, Any]] = []  # repeats included
        self.lookups: Counter[str] = Counter()

    @property
    def results(self) -> list[dict[str, Any]]:
        """Each result once, in the order of first arrival."""
        return list({result["resultId"]: result for result in list(self.deliveries)}.values())

    def survey(self, code: str) -> tuple[int, object]:
        self.lookups[f"survey {code}"] += 1
        time.sleep(0.1 * self.speed)
        configured = self.surveys.get(code, {"srvyNo": code, "grpCd": "ONC", "validDays": 14})
        return (200, configured) if configured else (404, {"error": "not configured"})

    def consents_of(self, code: str) -> tuple[int, object]:
        self.lookups[f"consents {code}"] += 1
        time.sleep(0.9 * self.speed)
        return 200, self.consents.get(code, [])

    def take_result(self, result: dict[str, Any]) -> tuple[int, object]:
        self.deliveries.append(result)
        return 200, {}
