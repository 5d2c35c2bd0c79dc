from inbox.phrases import phrase


class Refusal(Exception):
    """Why nothing of a request was stored, whatever it came over.

    `detail` is a phrase, since both the hospital and an operator read it. It quotes no value.
    """

    def __init__(self, code: str, detail: str, is_for_missing_field: bool = False) -> None:
        super().__init__(detail)
        self.code = code
        self.detail = detail
        self.is_for_missing_field = is_for_missing_field

    @property
    def outcome(self) -> str:
        """The name of the profile's answer that the request gets."""
        if self.code in ("unavailable", "too_slow", "incomplete_body"):
            return "unavailable"
        return "bad_key" if self.code == "bad_key" else "refused"


def too_large(limit_bytes: int) -> Refusal:
    return Refusal("too_large", phrase("The body is over {limit} KiB.", limit=limit_bytes // 1024))
