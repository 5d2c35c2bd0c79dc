"""What the commands that take one of the hospital's files share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.core.management.base import CommandError, CommandParser

from inbox.text import tables
from inbox.text.cells import UnreadableFile


def add_file(parser: CommandParser, columns: str) -> None:
    parser.add_argument("file", type=Path, help=f"CSV or xlsx, with {columns}")
    parser.add_argument("--encoding", default="utf-8", help="of CSV; Korean Excel writes cp949")


@contextmanager
def reading(file: Path, exit_code: int) -> Iterator[bytes]:
    """The file's bytes, for a block that may find them unreadable."""
    try:
        with file.open("rb") as opened:
            data = opened.read(tables.MAX_BYTES + 1)
    except OSError as error:
        raise CommandError(f"{file}: {error.strerror}.", returncode=exit_code) from None
    try:
        yield data
    except UnreadableFile as error:
        flag = " Korean Excel's is --encoding cp949." * isinstance(error, tables.OtherEncoding)
        causes = "\n".join(error.args)
        raise CommandError(f"{file}: {causes}{flag}", returncode=exit_code) from None
