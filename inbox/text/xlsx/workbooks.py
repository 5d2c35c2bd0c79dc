"""The visible sheets of an xlsx file."""

import zipfile
import zlib
from xml.parsers.expat import ExpatError

from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH

from inbox.phrases import phrase
from inbox.text.cells import Record, UnreadableFile
from inbox.text.xlsx import limits, sheets, strings, styles
from inbox.text.xlsx.outline import Outline
from inbox.text.xlsx.package import Attributes, Package, is_true

# zipfile raises RuntimeError for a part with a password, and EOFError for one that is cut short.
DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    ExpatError,
    ArithmeticError,
    EOFError,
    LookupError,
    RuntimeError,
    ValueError,
)


def sheets_in(data: bytes, most_rows: int) -> dict[str, list[Record]]:
    """The visible sheets that hold anything, by their names. Raises UnreadableFile."""
    try:
        return _read(Package(data), most_rows)
    except DAMAGE:
        raise UnreadableFile(phrase("The file is damaged, or is neither xlsx nor CSV.")) from None


def _read(package: Package, most_rows: int) -> dict[str, list[Record]]:
    main = {link.kind: link.part for link in package.links_of("").values()}["officeDocument"]
    links = package.links_of(main)
    book = sheets.Book(WINDOWS_EPOCH)
    visible: dict[str, str] = {}  # each sheet's name, by its part

    def note_epoch(attributes: Attributes) -> None:
        if is_true(attributes.get("date1904")):
            book.epoch = MAC_EPOCH

    def add_sheet(attributes: Attributes) -> None:
        [link] = [links[value] for name, value in attributes.items() if name.endswith(":id")]
        if link.kind == "worksheet" and attributes.get("state", "visible") == "visible":
            visible[link.part.lower()] = attributes["name"]
            limits.SHEETS.check(len(visible))

    package.count(main)
    package.parse(main, {"workbookPr": note_epoch, "sheet": add_sheet}, {})
    shared = {link.kind: link.part for link in links.values() if package.has(link.part)}
    strings_part = shared.get("sharedStrings")
    outline = Outline(most_rows, package.count(strings_part) if strings_part else b"")
    for part in visible:
        outline.add_sheet(package.count(part))
    if styles_part := shared.get("styles"):
        package.count(styles_part)
        in_order = styles.styles_in(package, styles_part)
        book.styles = {str(number): style for number, style in enumerate(in_order)}
    if strings_part:
        book.strings = strings.shared_in(package, strings_part)
    found = {name: sheets.records_in(package, part, book) for part, name in visible.items()}
    return {name: records for name, records in found.items() if records}
