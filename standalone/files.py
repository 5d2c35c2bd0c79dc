"""Files that only their owner may read."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import BinaryIO


def open_private(path: Path, *, append: bool = False) -> BinaryIO:
    flags = os.O_WRONLY | os.O_CREAT | (os.O_APPEND if append else os.O_TRUNC)
    return os.fdopen(os.open(path, flags, 0o600), "wb")


def write_private(path: Path, text: str) -> None:
    """Write the file atomically and durably: it may hold the only copy of a key."""
    draft = path.with_name(f"{path.name}.new")
    with open_private(draft) as file:
        file.write(text.encode())
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def as_dotenv(values: Mapping[str, str]) -> str:
    def quoted(value: str) -> str:
        if all(character.isalnum() or character in "-_.,:/@" for character in value):
            return value
        return "'{}'".format(value.replace("\\", "\\\\").replace("'", "\\'"))

    return "".join(f"{name}={quoted(value)}\n" for name, value in values.items())
