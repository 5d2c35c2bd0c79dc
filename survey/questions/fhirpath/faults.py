"""Why an expression has no value, and the bounds on the size of one that has."""

from inbox.phrases import phrase

LARGEST_RESULT = 100_000  # items of a collection, or characters of a text


class Unevaluable(Exception):
    """Its argument is a phrase that follows "its calculatedExpression". It quotes no answer."""


class TooSlow(Unevaluable):
    pass


def failure(cause: str) -> Unevaluable:
    return Unevaluable(phrase("fails ({cause})", cause=cause))


def lacking(link_id: str) -> Unevaluable:
    return Unevaluable(phrase("needs item {item}, whose value we do not have", item=link_id))


def wrong_type(name: str) -> Unevaluable:
    """The fault of an operator or function that was given a value which it cannot take."""
    return failure(phrase("`{name}` cannot take a value of this type", name=name))


def require_small(size: int) -> None:
    if size > LARGEST_RESULT:
        raise failure(phrase("a value grows too large"))
