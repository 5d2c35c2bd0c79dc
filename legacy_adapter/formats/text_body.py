"""Plain text, such as `FAIL|reason`. A path is a regular expression, and gives its first group."""

import re
from functools import cache

from legacy_adapter.formats.document import Dialect, Document, Node

LINE_BREAKS_AND_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


class TextDocument(Document):
    media_type = "text/plain"

    def __init__(self, text: str, charset: str, dialect: Dialect) -> None:
        super().__init__(text, charset, dialect)
        self.root = text.strip().replace("\r\n", "\n")

    @staticmethod
    @cache
    def compile(path: str, dialect: Dialect) -> re.Pattern[str]:
        try:
            return re.compile(path.removeprefix("/"), re.MULTILINE)
        except re.error as error:
            raise ValueError(f"it is no regular expression ({error})") from None

    def nodes(self, path: str) -> list[Node]:
        return [match[0] for match in self.compile(path, self.dialect).finditer(self.root)]

    def values(self, path: str, node: Node) -> list[str | None]:
        match = self.compile(path, self.dialect).search(self.root if path.startswith("/") else node)
        return [first_group(match)] if match else []

    def excerpt(self, node: Node) -> str:
        return str(node)

    @staticmethod
    def escape(value: str, charset: str) -> str:
        return LINE_BREAKS_AND_CONTROLS.sub(" ", value)


def first_group(match: re.Match[str]) -> str:
    return match[1 if match.re.groups else 0] or ""
