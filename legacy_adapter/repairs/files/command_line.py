"""What the commands that take one of the hospital's files share."""

from pathlib import Path

from django.core.management.base import CommandParser

from inbox.text import tables
from inbox.text.cells import UnreadableFile


def add_file(parser: CommandParser, columns: str) -> None:
    parser.add_argument("file", type=Path, help=f"CSV or xlsx, with {columns}")
    parser.add_argument("--encoding", default="utf-8", help="of CSV; Korean Excel writes cp949")


def read(file: Path) -> bytes:
    try:
        with file.open("rb") as opened:
            return opened.read(tables.MAX_BYTES + 1)
    except OSError as error:
        raise UnreadableFile(f"{error.strerror}.") from None


def explain(file: Path, error: UnreadableFile) -> str:
    causes = "\n".join(error.args)
    if isinstance(error, tables.OtherEncoding):
        causes += " Korean Excel's is --encoding cp949."
    return f"{file}: {causes}"
