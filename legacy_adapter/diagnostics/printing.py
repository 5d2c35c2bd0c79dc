from collections.abc import Iterable, Iterator, Mapping

from inbox.text import charsets


def indented(lines: Iterable[str]) -> Iterator[str]:
    return (f"  {line}" for line in lines)


def as_text(headers: Mapping[str, str], body: bytes, charset: str) -> Iterator[str]:
    yield from (f"{name}: {value}" for name, value in headers.items())
    yield from body.decode(charsets.encoding(charset).codec_info.name, "replace").splitlines()
