"""A form post, multipart or not, or a query, whose paths are the fields' names.

In a batch, each field is repeated for every dispatch. A field that all share has the path `/name`.
"""

import io
import re
from collections import defaultdict
from urllib.parse import parse_qsl, quote_plus

from django.core.exceptions import SuspiciousOperation
from django.http.multipartparser import MultiPartParser, MultiPartParserError

from inbox.phrases import phrase
from inbox.text import charsets
from legacy_adapter.formats.document import Dialect, Document, Node
from legacy_adapter.refusal import Refusal

FIRST_BOUNDARY = re.compile(r"\s*--([ !#-~]{1,70}?)\r?\nContent-", re.IGNORECASE)


class FormDocument(Document):
    media_type = "application/x-www-form-urlencoded"
    root = None  # any other node is a dispatch's place in the batch

    def __init__(self, text: str, charset: str, dialect: Dialect) -> None:
        super().__init__(text, charset, dialect)
        self._fields: dict[str, list[str | None]] = defaultdict(list)
        self._batch_size = 0
        self._paths_read: dict[str, None] = {}  # an ordered set
        boundary = FIRST_BOUNDARY.match(text)
        pairs = _parse_multipart(text, boundary[1]) if boundary else _parse_query(text, charset)
        for name, value in pairs:
            self._fields[dialect.spelling(name)].append(value)

    @staticmethod
    def compile(path: str, dialect: Dialect) -> str:
        return dialect.spelling(path.removeprefix("/"))

    def nodes(self, path: str) -> list[Node]:
        self._batch_size = len(self.values(path, self.root))
        return list(range(self._batch_size))

    def values(self, path: str, node: Node) -> list[str | None]:
        given = self._fields.get(self.compile(path, self.dialect), [])
        if node is None or path.startswith("/") or not given:
            return given
        if len(given) != self._batch_size:  # nothing would say whose value is whose
            detail = phrase(
                "{path} is given {times} times, for {count} dispatches.",
                path=path,
                times=len(given),
                count=self._batch_size,
            )
            raise Refusal("bad_form", detail)
        self._paths_read[path] = None
        return [given[node]]

    def excerpt(self, node: Node) -> str:
        """In a batch, keep only the fields that were read: any other may be another patient's."""
        if node is None:
            pairs = [(name, value) for name, given in self._fields.items() for value in given]
        else:
            pairs = [(name, self.values(name, node)[0]) for name in self._paths_read]
        return "&".join(f"{name}={self.escape(value or '', self.charset)}" for name, value in pairs)

    @staticmethod
    def escape(value: str, charset: str) -> str:
        return quote_plus(charsets.encode(value, charset, "replace"))

    @classmethod
    def encode(cls, text: str, charset: str) -> bytes:
        """Join the lines of the template."""
        return super().encode("".join(map(str.strip, text.splitlines())), charset)


def _parse_query(text: str, charset: str) -> list[tuple[str, str]]:
    codec = charsets.encoding(charset).codec_info.name
    try:
        return parse_qsl(text.strip(), keep_blank_values=True, encoding=codec, errors="strict")
    except (UnicodeDecodeError, LookupError):
        detail = phrase("The form's percent escapes are not valid {charset}.", charset=charset)
        raise Refusal("bad_encoding", detail) from None


def _parse_multipart(text: str, boundary: str) -> list[tuple[str, str]]:
    if f"--{boundary}--" not in text:  # Django would take what there is
        raise Refusal("bad_form", phrase("The multipart form is cut short."))
    body = text.encode(errors="replace")
    head = {
        "CONTENT_TYPE": f'multipart/form-data; boundary="{boundary}"',
        "CONTENT_LENGTH": len(body),
    }
    try:
        fields, _ = MultiPartParser(head, io.BytesIO(body), [], "utf-8").parse()
    except (MultiPartParserError, SuspiciousOperation, TypeError):  # TypeError: some odd headers
        detail = phrase("The multipart form is malformed, or too large.")
        raise Refusal("bad_form", detail) from None
    return [(name, value) for name, values in fields.lists() for value in values]
