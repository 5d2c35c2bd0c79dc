"""Where a value is found: at a path of the body's format, or beside the body."""

import functools
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

# Python 3.11's own has one lock for all instances, so a large body would hold up the others.
from django.utils.functional import cached_property

from inbox.phrases import phrase
from legacy_adapter.formats.document import Dialect, Document, Node
from legacy_adapter.formats.opening import FORMATS, open_body
from legacy_adapter.profile.tables import Charset, Format, Table, blaming
from legacy_adapter.refusal import Refusal

BESIDE_THE_BODY = re.compile(r"(header|query|outer|status)\(\s*(.*?)\s*\)")


@dataclass(frozen=True)
class Parcel:
    """A request of the hospital, or its answer to a call, whatever it came over."""

    body: bytes
    charset: str = ""  # as declared beside the body
    headers: Mapping[str, str] = field(default_factory=dict)  # found in any letter case
    query: str = ""
    status: int = 200


class Wrapper(Table):
    """A body that holds the real one as text, as a form's field or a SOAP string does."""

    format: Format
    path: str


class Layout(Table):
    """How a body is read."""

    format: Format
    charset: Charset = "utf-8"
    always_charset: bool = False  # whatever the sender declares
    namespaces: dict[str, str] = {}
    exact_names: bool = False
    wrapped_in: Wrapper | None = None

    @functools.cached_property
    def dialect(self) -> Dialect:
        return Dialect(tuple(self.namespaces.items()), self.exact_names)

    def check_paths(self, paths: Mapping[str, list[str]]) -> None:
        """By their keys."""
        if self.wrapped_in:
            paths = {"wrapped_in.path": [f"outer({self.wrapped_in.path})"], **paths}
        for key, several in paths.items():
            with blaming(key):
                for path in several:
                    self._check_path(*split(path))

    def _check_path(self, place: str, path: str) -> None:
        if not path and place != "status":
            raise ValueError("a path is blank")
        if place == "outer":
            if not self.wrapped_in:
                raise ValueError("outer() needs wrapped_in")
            FORMATS[self.wrapped_in.format].compile(path, self.dialect)
        elif not place:
            FORMATS[self.format].compile(path, self.dialect)


@functools.cache
def split(path: str) -> tuple[str, str]:
    """`header(X-Id)` is header and X-Id. A path of the body has no place."""
    beside = BESIDE_THE_BODY.fullmatch(path)
    return (beside[1], beside[2]) if beside else ("", path)


@functools.cache
def is_from_the_top(path: str) -> bool:
    """Then it gives the same for each dispatch."""
    return path[0] == "/" or bool(split(path)[0])


class View:
    """A parcel as a layout's paths see it. Its body is parsed once a path needs it."""

    def __init__(self, layout: Layout, parcel: Parcel) -> None:
        self.layout = layout
        self.parcel = parcel
        self._same_for_all: dict[str, list[str | None]] = {}

    def values(self, path: str, node: Node = None) -> list[str | None]:
        """Without a node, from the top. Raises Refusal if the body cannot be parsed."""
        if node is not None and not is_from_the_top(path):
            return self.document.values(path, node)
        # Once only, or a search through the whole body would be made for each dispatch.
        if path not in self._same_for_all:
            self._same_for_all[path] = self._from_the_top(*split(path))
        return self._same_for_all[path]

    def first(self, path: str, node: Node = None) -> str:
        return next(filter(None, self.values(path, node)), "").strip()

    @cached_property
    def document(self) -> Document:
        layout = self.layout
        if layout.wrapped_in is None:
            return self._open(layout.format, self.parcel.body)
        if not (text := self.first(f"outer({layout.wrapped_in.path})")):
            detail = phrase(
                "{path} holds no {format}.", path=layout.wrapped_in.path, format=layout.format
            )
            raise Refusal("bad_field", detail)
        return FORMATS[layout.format](text, self._outer.charset, layout.dialect)

    @cached_property
    def _outer(self) -> Document:
        assert self.layout.wrapped_in
        return self._open(self.layout.wrapped_in.format, self.parcel.body)

    def _from_the_top(self, place: str, path: str) -> list[str | None]:
        match place:
            case "header" if path.lower() == "soapaction":  # which SOAP puts in quotes
                return [self.parcel.headers.get(path, "").strip('" ')]
            case "header":
                return [self.parcel.headers.get(path, "")]
            case "status":
                return [str(self.parcel.status)]
            case "query":
                document = self._open("form", self.parcel.query.encode("latin-1", "replace"))
            case _:
                document = self._outer if place == "outer" else self.document
        return document.values(path, document.root)

    def _open(self, name: str, body: bytes) -> Document:
        layout = self.layout
        declared = layout.charset if layout.always_charset else self.parcel.charset
        return open_body(name, body, declared, layout.charset, layout.dialect)
