"""What a profile needs of a format: finding values in a body, and writing a value into one."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

from inbox.phrases import phrase
from inbox.text import charsets
from legacy_adapter.refusal import Refusal

MAX_DEPTH = 32
MAX_STORED = 16 * 2**20  # of one request: each dispatch is stored with what it shares

Node = Any  # a place in a document, of which only its format knows more


class Dialect(NamedTuple):
    """How a profile's paths name things."""

    namespaces: tuple[tuple[str, str], ...] = ()
    exact_names: bool = False

    def spelling(self, name: str) -> str:
        return name if self.exact_names else fold(name)


class Literal(str):
    """JSON's true, false or a fraction. It may be a code or a number, but it identifies nothing."""


def fold(name: str) -> str:
    return name.strip().replace("_", "").lower()


def too_deep() -> Refusal:
    return Refusal(
        "too_deep", phrase("The body is nested over {limit} levels deep.", limit=MAX_DEPTH)
    )


class Document(ABC):
    """A parsed body. Its constructor raises Refusal, in words that quote nothing of the body."""

    media_type: ClassVar[str]
    charset_advice: ClassVar[str] = phrase("Declare its charset in Content-Type.")
    unencodable: ClassVar[str] = "replace"  # the codec's error handler, for what we write
    root: Node

    def __init__(self, text: str, charset: str, dialect: Dialect) -> None:
        self.charset = charset
        self.dialect = dialect

    @staticmethod
    def charset_named_in(body: bytes) -> str:
        """Blank unless the body itself says what its charset is."""
        return ""

    @staticmethod
    @abstractmethod
    def compile(path: str, dialect: Dialect) -> Any:
        """Raises ValueError, with the cause, for what is no path of this format."""

    @abstractmethod
    def nodes(self, path: str) -> list[Node]:
        """The places that a list's path leads to, in the body's order."""

    def as_one(self) -> Node:
        """The whole body, as the place of a single dispatch."""
        return self.root

    @abstractmethod
    def values(self, path: str, node: Node) -> list[str | None]:
        """What the path leads to from `node`, unescaped. None stands for a list or an object."""

    @abstractmethod
    def excerpt(self, node: Node) -> str:
        """The node in its format, with nothing of any other dispatch."""

    @staticmethod
    @abstractmethod
    def escape(value: str, charset: str) -> str:
        """The value as it must be written to stay one value."""

    @classmethod
    def encode(cls, text: str, charset: str) -> bytes:
        """A filled template, as it is sent."""
        return charsets.encode(text, charset, cls.unencodable)
