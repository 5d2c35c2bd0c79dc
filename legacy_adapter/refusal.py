from collections.abc import Mapping

from inbox.phrases import phrase


class Refusal(Exception):
    """Why nothing of a request was stored, whatever it came over.

    `detail` is a phrase, since both the hospital and an operator read it. It quotes no value.
    """

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(detail)
        self.code = code
        self.detail = detail

    @property
    def outcome(self) -> str:
        """Which of a profile's answers it gets."""
        return _OUTCOMES.get(self.code, "refused")


_OUTCOMES: Mapping[str, str] = {
    "bad_key": "bad_key",
    "unavailable": "unavailable",
    "too_slow": "unavailable",
    "incomplete_body": "unavailable",
}


def too_large(limit_bytes: int) -> Refusal:
    return Refusal("too_large", phrase("The body is over {limit} KiB.", limit=limit_bytes // 1024))
