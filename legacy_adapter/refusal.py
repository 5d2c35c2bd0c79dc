from inbox.phrases import coded, phrase

FIELD_MISSING = coded("field_missing", "is required, and is missing or blank")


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
        """The name of the profile's answer that the request gets."""
        if self.code in ("unavailable", "too_slow", "incomplete_body"):
            return "unavailable"
        return "bad_key" if self.code == "bad_key" else "refused"

    @property
    def is_for_missing_field(self) -> bool:
        return _holds_code(getattr(self.detail, "recipe", None), "field_missing")


def _holds_code(recipe: object, code: str) -> bool:
    """Whether a phrase's recipe has this code, or the recipe of a phrase inside it has."""
    if not isinstance(recipe, dict):
        return False
    inner = recipe.get("values", {}).values()
    return recipe.get("code") == code or any(_holds_code(each, code) for each in inner)


def too_large(limit_bytes: int) -> Refusal:
    return Refusal("too_large", phrase("The body is over {limit} KiB.", limit=limit_bytes // 1024))
