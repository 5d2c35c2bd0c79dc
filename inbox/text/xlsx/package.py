"""The zip archive that an xlsx file is, and the XML of its parts."""

import io
import math
import posixpath
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import IO, NamedTuple
from xml.parsers import expat

from inbox.text.xlsx import limits

CHUNK_BYTES = 2**16
ZIP_ENTRY = b"PK\x01\x02"
COUNTED = {
    b"c": limits.CELLS,
    b"si": limits.STRINGS,
    b"xf": limits.STYLES,
    b"font": limits.STYLES,
    b"numFmt": limits.STYLES,
    b"mergeCell": limits.MERGES,
    b"Relationship": limits.LINKS,
    b"sheet": limits.SHEETS,
}
COUNTED_TAG = re.compile(rb"<(?:\w++:)?(%b)[\s/>]" % b"|".join(COUNTED))

Attributes = dict[str, str]


class Link(NamedTuple):
    kind: str  # such as "worksheet" or "styles"
    part: str


class Package:
    """Raises UnreadableFile past a limit, and whatever zipfile or expat raise for damage."""

    def __init__(self, data: bytes) -> None:
        limits.PARTS.check(data.count(ZIP_ENTRY))
        self._archive = zipfile.ZipFile(io.BytesIO(data))
        entries = self._archive.infolist()
        limits.UNPACKED_MIB.check(math.ceil(sum(each.file_size for each in entries) / 2**20))
        self._entries = {each.filename.replace("\\", "/").lower(): each for each in entries}
        self._count_elements()

    def has(self, part: str) -> bool:
        return part.lower() in self._entries

    def links_of(self, part: str) -> dict[str, Link]:
        """The parts that a part refers to, by their ids. A blank `part` is the package itself."""
        folder, name = posixpath.split(part)
        links = {}

        def add(attributes: Attributes) -> None:
            target = posixpath.normpath(posixpath.join(folder, attributes["Target"])).lstrip("/")
            links[attributes["Id"]] = Link(attributes["Type"].rpartition("/")[2], target)

        self.parse(posixpath.join(folder, "_rels", f"{name}.rels"), {"Relationship": add}, {})
        return links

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
            # The parser keeps a tag until it is whole, and `pieces` keeps a text.
            limits.TAG_BYTES.check(max(fed - parser.CurrentByteIndex, sum(map(len, pieces))))
        parser.Parse(b"", True)

    def bytes_of(self, part: str) -> bytes:
        with self._open(part) as opened:
            return opened.read(self._entries[part.lower()].file_size)

    def _count_elements(self) -> None:
        elements = limits.Tally(limits.ELEMENTS)
        counts: Counter[bytes] = Counter()
        for part in self._entries:
            for chunk in self._chunks(part):
                elements.add(chunk.count(b"<") - chunk.count(b"</"))
                counts.update(COUNTED_TAG.findall(chunk))
                for name, count in counts.items():
                    COUNTED[name].check(count)

    def _chunks(self, part: str) -> Iterator[bytes]:
        with self._open(part) as opened:
            while chunk := opened.read(CHUNK_BYTES):
                yield chunk

    def _open(self, part: str) -> IO[bytes]:
        """Give `read` a size. Only then, and only for deflate, does zipfile unpack no more."""
        entry = self._entries[part.lower()]
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("xlsx has no other compression")
        return self._archive.open(entry)


def is_true(attribute: str | None) -> bool:
    return attribute in ("1", "true")


def _refuse_doctype(*declaration: object) -> None:
    raise ValueError("xlsx has no DOCTYPE, whose entities could expand without end")
