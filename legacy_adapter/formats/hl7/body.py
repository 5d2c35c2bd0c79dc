"""One HL7 v2 message. python-hl7 parses each field that a path reaches."""

import re
from functools import cached_property, lru_cache
from typing import Any

from hl7.parser import _split, create_parse_plan

from inbox.phrases import phrase
from legacy_adapter.formats.document import MAX_STORED, Dialect, Document, Node
from legacy_adapter.formats.hl7 import paths
from legacy_adapter.formats.hl7.delimiters import USUAL, Delimiters
from legacy_adapter.formats.hl7.groups import Group, Scope, before_any, scopes_led_by
from legacy_adapter.formats.hl7.header import Header
from legacy_adapter.formats.hl7.paths import Path, Place
from legacy_adapter.refusal import Refusal

NAME = "[A-Z][A-Z0-9]{2}"
# A line feed ends a segment only if another follows: some senders leave them in their texts.
BETWEEN_SEGMENTS = re.compile(rf"\r\s*|\n[ \t]*(?={NAME}(?:[^\w ]|$))", re.ASCII)
SEGMENT = re.compile(rf"{NAME}(?:[^\w ]|\s*$)")
MAX_SEGMENTS = 50_000
MAX_PARTS = 100_000  # the repeats and components of the fields that are read


class Hl7Document(Document):
    media_type = "x-application/hl7-v2+er7"
    charset_advice = phrase("Name its charset in MSH-18.")

    def __init__(self, text: str, charset: str, dialect: Dialect) -> None:
        super().__init__(text, charset, dialect)
        lines = BETWEEN_SEGMENTS.split(text.strip(" \t\r\n\0\x1a"), MAX_SEGMENTS)
        if len(lines) > MAX_SEGMENTS:
            detail = phrase("The message has over {limit} segments.", limit=MAX_SEGMENTS)
            raise Refusal("too_large", detail)
        self._segments = [line.rstrip("\n") for line in lines]
        self._whole = Group(self._segments)
        self.root = (self._whole,)
        self.header = Header(self._segments[0])
        self._require_one_message()
        self._parts = 0

    @staticmethod
    def charset_named_in(body: bytes) -> str:
        return Header.read(body).charset

    @staticmethod
    def compile(path: str, dialect: Dialect) -> Path:
        return paths.parse(path)

    def nodes(self, path: str) -> list[Node]:
        wanted = paths.parse(path)
        scopes = wanted.segments.among(
            scopes_led_by(wanted.segment, self._segments),
            lambda scope, place: self._in_segment(scope[-1].segments[0], place),
        )
        if sum(group.size for scope in scopes for group in scope) > MAX_STORED:
            detail = phrase(
                "With the segments that they share, its dispatches are over {limit} MiB.",
                limit=MAX_STORED >> 20,
            )
            raise Refusal("too_large", detail)
        self._require_readable(scopes)
        return scopes

    def as_one(self) -> Node:
        self._require_readable([self.root])
        return self.root

    def values(self, path: str, node: Node) -> list[str | None]:
        """One for each segment that fits, of the innermost group that has any."""
        wanted = paths.parse(path)
        for group in reversed(self._shared_by_all if path[0] == "/" else node):
            if wanted.segment not in group.by_name:
                continue
            if path not in group.found:
                group.found[path] = self._values_in(group, wanted)
            if group.found[path]:
                return list(group.found[path])
        return []

    def excerpt(self, node: Node) -> str:
        return "".join(f"{segment}\r" for group in node for segment in group.segments)

    @staticmethod
    def escape(value: str, charset: str) -> str:
        return USUAL.escaped(value)

    @classmethod
    def encode(cls, text: str, charset: str) -> bytes:
        """Each line of a template is a segment."""
        lines = filter(None, map(str.strip, re.split("[\r\n]", text)))
        return super().encode("".join(f"{line}\r" for line in lines), charset)

    def _require_one_message(self) -> None:
        by_name, header = self._whole.by_name, self.header
        if "FHS" in by_name or "BHS" in by_name or len(by_name.get("MSH", ())) > 1:
            raise Refusal(
                "bad_hl7", phrase("A batch is not read. Send each message in its own frame.")
            )
        if not self._segments[0].startswith("MSH"):
            raise Refusal("bad_hl7", phrase("The message does not begin with an MSH segment."))
        if not header.is_readable:
            raise Refusal(
                "bad_hl7", phrase("MSH-1 and MSH-2 must be five or six different delimiters.")
            )
        if "MSA" in by_name:
            return  # an answer, which is known by what it answers
        if not header.code(9):
            raise Refusal("bad_hl7_header", phrase("MSH-9, the message's type, is blank."))
        if not header.field(10).strip():
            raise Refusal("bad_hl7_header", phrase("MSH-10, the message's control ID, is blank."))
        if header.version[:1] not in ((), (2,)):
            raise Refusal("bad_hl7_version", phrase("MSH-12 names no version 2 of HL7."))

    def _require_readable(self, scopes: list[Scope]) -> None:
        for place, segment in enumerate(self._segments, start=1):
            if not SEGMENT.match(segment):  # it may be an order, or the rest of one
                detail = phrase("Segment {place} does not begin with its name.", place=place)
                raise Refusal("bad_segment", detail)
        for scope in scopes:
            if sum(len(group.by_name.get("PID", ())) for group in scope) > 1:
                raise Refusal("bad_segment", phrase("One dispatch has several PID segments."))

    @cached_property
    def _shared_by_all(self) -> Scope:
        has_several_patients = len(self._whole.by_name.get("PID", ())) > 1
        return (Group(before_any("PID", self._segments)) if has_several_patients else self._whole,)

    def _values_in(self, group: Group, path: Path) -> list[str | None]:
        values: list[str | None] = []
        for segment in path.segments.among(group.by_name[path.segment], self._in_segment):
            repeats = path.repeats.among(self._repeats(segment, path.field), self._text_at)
            values.append(self._text_at(repeats[0], path.place) if repeats else "")
        return list(dict.fromkeys(values)) if path.field else [None]

    def _in_segment(self, segment: str, place: Place) -> str | None:
        return self._text_at(self._repeats(segment, place[0]), (1, *place[1:]))

    def _repeats(self, segment: str, number: int) -> list[Any]:
        delimiters = self.header.delimiters
        if segment.startswith("MSH"):  # whose first field is the delimiter itself
            text = self.header.field(number)
            if number <= 2:
                return [text]
        else:
            text = "".join(segment.split(delimiters.field, number + 1)[number : number + 1])
        within = (delimiters.repeat, delimiters.component, delimiters.subcomponent)
        if not (parts := sum(map(text.count, within))):
            return [text]
        self._parts += parts
        if self._parts > MAX_PARTS:
            detail = phrase("The message has over {limit} repeats and components.", limit=MAX_PARTS)
            raise Refusal("too_large", detail)
        return list(_split(text, _plan_for_a_field(delimiters)))

    def _text_at(self, part: Any, place: Place) -> str | None:
        """By HL7's rule, a value is its own first part, and a whole is read as its first part."""
        for number in place:
            parts = [part] if isinstance(part, str) else list(part)
            part = parts[number - 1] if number <= len(parts) else ""
        while not isinstance(part, str):
            [part, *_] = part
        try:
            return self.header.delimiters.unescaped(part, self.charset)
        except UnicodeDecodeError:
            return None


@lru_cache(maxsize=16)
def _plan_for_a_field(delimiters: Delimiters) -> Any:
    """`hl7.parse` builds an object for every field, which would be most of a message's reading."""
    return create_parse_plan(f"MSH{''.join(delimiters[:5])}{delimiters.field}").next().next()
