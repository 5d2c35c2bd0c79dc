"""The size of a workbook's XML, counted in its bytes at a fraction of the cost of parsing it."""

import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from inbox.text.xlsx import limits

LIMIT_OF_ELEMENT = {
    b"c": limits.CELLS,
    b"si": limits.STRINGS,
    b"xf": limits.STYLES,
    b"font": limits.STYLES,
    b"numFmt": limits.STYLES,
    b"mergeCell": limits.MERGES,
    b"Relationship": limits.LINKS,
    b"sheet": limits.SHEETS,
}
# Most of a workbook is these few tags. Counting each is quicker than collecting their names.
USUAL_TAGS = {b"<c ": b"c", b"<c>": b"c", b"<si>": b"si"}
OTHER_ELEMENT = re.compile(rb"<(?!/|[cvt]>|c |si>|is>|row\b)([^\s/<>]++)")
# It skips a cell's usual attributes, and a formula's B2="x".
OTHER_ATTRIBUTE = re.compile(rb""" (?![rst]=)([a-z][\w:.-]*+)=["']""")
FIRST_TAG = re.compile(rb"</?(?P<prefix>\w++:)?\w")
# A comment or a CDATA section, in which "<" begins no tag. Its end may be in a later chunk.
VERBATIM = re.compile(rb"<!(?:--.*?(?:-->|\Z)|\[CDATA\[.*?(?:]]>|\Z))", re.DOTALL)


class Markup:
    """Counts the parts of one workbook, and raises UnreadableFile as soon as it passes a limit."""

    def __init__(self) -> None:
        self._elements = limits.Tally(limits.ELEMENTS)
        self._tallies = {name: limits.Tally(limit) for name, limit in LIMIT_OF_ELEMENT.items()}

    def add_part(self, chunks: Iterable[bytes]) -> bytes:
        """Count one part. Returns its XML for further searches, without prefixes or comments."""
        depth = limits.Tally(limits.DEPTH)
        names: set[bytes] = set()
        cleaned = io.BytesIO()
        for piece in _cut_between_tags(chunks):
            xml, blanked = VERBATIM.subn(lambda found: b"x" * len(found[0]), piece)
            xml = _without_prefix(xml)
            ends = xml.count(b"</")
            starts = xml.count(b"<") - ends
            self._elements.add(starts + blanked)
            depth.add(starts - ends - xml.count(b"/>"))
            elements = Counter(OTHER_ELEMENT.findall(xml))
            for tag, name in USUAL_TAGS.items():
                elements[name] += xml.count(tag)
            for name, count in elements.items():
                if tally := self._tallies.get(name.rpartition(b":")[2]):
                    tally.add(count)
            names.update(elements, OTHER_ATTRIBUTE.findall(xml))
            limits.NAMES.check(len(names))
            cleaned.write(xml)
        return cleaned.getvalue()


def _without_prefix(xml: bytes) -> bytes:
    """Drop the prefix of the programs that write each <row> as <x:row>."""
    first = FIRST_TAG.search(xml)
    if first and (prefix := first["prefix"]):
        return xml.replace(b"<" + prefix, b"<").replace(b"</" + prefix, b"</")
    return xml


def _cut_between_tags(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """The same bytes, in pieces that split no tag, comment or CDATA section."""
    rest = b""
    for chunk in chunks:
        xml = rest + chunk
        cut = max(0, xml.rfind(b"<"))
        for verbatim in VERBATIM.finditer(xml):
            if verbatim.end() > cut:
                cut = verbatim.start()
        rest = xml[cut:]
        limits.TAG_BYTES.check(len(rest))
        yield xml[:cut]
    yield rest
