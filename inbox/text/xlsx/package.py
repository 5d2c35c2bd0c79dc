"""The zip archive that an xlsx file is, and the XML of its parts."""

import codecs
import io
import math
import posixpath
import zipfile
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple
from xml.parsers import expat

from inbox.text.xlsx import limits
from inbox.text.xlsx.markup import Markup

CHUNK_BYTES = 2**16
ZIP_ENTRY = b"PK\x01\x02"
UTF_16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)

Attributes = dict[str, str]


class Link(NamedTuple):
    kind: str  # such as "worksheet" or "styles"
    part: str


class Package:
    """An opened xlsx. Past a limit it raises UnreadableFile; for damage, as zipfile or expat do."""

    def __init__(self, data: bytes) -> None:
        limits.PARTS.check(data.count(ZIP_ENTRY))
        self._archive = zipfile.ZipFile(io.BytesIO(data))
        entries = self._archive.infolist()
        limits.UNPACKED_MIB.check(math.ceil(sum(each.file_size for each in entries) / 2**20))
        self._entries = {each.filename.replace("\\", "/").lower(): each for each in entries}
        self._markup = Markup()

    def has(self, part: str) -> bool:
        return part.lower() in self._entries

    def links_of(self, part: str) -> dict[str, Link]:
        """The parts that a part refers to, by their ids. A blank `part` is the package itself."""
        folder, name = posixpath.split(part)
        links = {}

        def add(attributes: Attributes) -> None:
            target = posixpath.normpath(posixpath.join(folder, attributes["Target"])).lstrip("/")
            links[attributes["Id"]] = Link(attributes["Type"].rpartition("/")[2], target)

        part_with_links = posixpath.join(folder, "_rels", f"{name}.rels")
        self.count(part_with_links)
        self.parse(part_with_links, {"Relationship": add}, {})
        return links

    def count(self, part: str) -> bytes:
        """Count a part against the limits, before it is parsed. Returns its XML for searches."""
        chunks = self._chunks(part)
        if next(self._chunks(part), b"").startswith(UTF_16_MARKS):
            chunks = (text.encode() for text in codecs.iterdecode(chunks, "utf-16"))
        return self._markup.add_part(chunks)

    def parse(
        self,
        part: str,
        on_start: Mapping[str, Callable[[Attributes], None]],
        on_end: Mapping[str, Callable[[str], None]],
    ) -> None:
        """Call the handlers of each element, by its name without a prefix.

        An `on_start` handler gets the element's attributes, and an `on_end` handler its text.
        """
        depth = fed = 0
        names: dict[str, str] = {}
        pieces: list[str] = []

        def start(name: str, attributes: Attributes) -> None:
            nonlocal depth
            depth += 1
            pieces.clear()
            if handler := on_start.get(name.rpartition(":")[2] if ":" in name else name):
                handler(attributes)

        def end(name: str) -> None:
            nonlocal depth
            depth -= 1
            if handler := on_end.get(name.rpartition(":")[2] if ":" in name else name):
                handler("".join(pieces))
            pieces.clear()

        parser = expat.ParserCreate(intern=names)
        parser.buffer_text = True
        parser.StartDoctypeDeclHandler = _refuse_doctype
        parser.StartElementHandler, parser.EndElementHandler = start, end
        parser.CharacterDataHandler = pieces.append
        for chunk in self._chunks(part):
            parser.Parse(chunk)
            fed += len(chunk)
            limits.DEPTH.check(depth)
            limits.NAMES.check(len(names))
            limits.TAG_BYTES.check(fed - parser.CurrentByteIndex)  # it keeps a tag until its end
        parser.Parse(b"", True)

    def _chunks(self, part: str) -> Iterator[bytes]:
        """Unpack a part in chunks. zipfile bounds its work only for deflate and a sized `read`."""
        entry = self._entries[part.lower()]
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("xlsx has no other compression")
        with self._archive.open(entry) as opened:
            while chunk := opened.read(CHUNK_BYTES):
                yield chunk


def is_true(attribute: str | None) -> bool:
    return attribute in ("1", "true")


def _refuse_doctype(*declaration: object) -> None:
    raise ValueError("xlsx has no DOCTYPE, whose entities could expand without end")
