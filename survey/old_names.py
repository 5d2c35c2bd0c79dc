"""Keeps a released name working after the code has moved on to a better one."""

from collections.abc import Callable
from functools import wraps
from operator import attrgetter
from typing import Any, TypeVar

Class = TypeVar("Class", bound=type)


def field_renamed(old: str, new: str) -> Callable[[Class], Class]:
    """The dataclass still takes `old` as a keyword, and still has it as an attribute."""

    def keep_old_name(cls: Any) -> Any:
        initialize = cls.__init__

        @wraps(initialize)
        def take_either_name(*arguments: Any, **keywords: Any) -> None:
            if old in keywords:
                keywords[new] = keywords.pop(old)
            initialize(*arguments, **keywords)

        cls.__init__ = take_either_name
        setattr(cls, old, property(attrgetter(new)))
        return cls

    return keep_old_name
