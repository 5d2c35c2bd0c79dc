"""A file's extensions. Whatever no reader has taken is remarked on, so none is ignored unseen."""

import re
from collections.abc import Iterator
from typing import Any

from survey.questions.answers import Json

# About layout, authorship, or what other systems do with a response.
HARMLESS = re.compile(
    "itemControl|choiceOrientation|columnCount|width|collapsible|displayCategory|shortText"
    "|entryMode|keyboard|rendering-style(Sensitive)?|designNote|valueset-conceptOrder"
    "|artifact-.*|structuredefinition-.*|cpg-knowledge.*|cqf-library|launchContext"
    "|.*[eE]xtract.*|observationLinkPeriod|targetStructureMap|performerType|endpoint"
    "|terminology-server|preferredTerminologyServer|fhirType|baseType|assemble-expectation"
)
NOT_SCANNED = ("item", "contained", "meta")


def name_of(extension: Json) -> str:
    """The end of its URL, which HL7 has given several beginnings over the years."""
    name: str = extension["url"].rpartition("/")[2]
    return name.removeprefix("sdc-").removeprefix("questionnaire-")


def value_of(extension: Json) -> Any:
    return next((value for key, value in extension.items() if key.startswith("value")), None)


class Extensions:
    def __init__(self) -> None:
        self._taken: set[int] = set()

    def look(self, element: Json | None, *names: str) -> list[Json]:
        return [each for each in (element or {}).get("extension") or [] if name_of(each) in names]

    def take_all(self, element: Json | None, *names: str) -> list[Json]:
        found = self.look(element, *names)
        self._taken.update(map(id, found))
        return found

    def take(self, element: Json | None, *names: str) -> Any:
        """The first value by one of the names, or None."""
        for extension in self.look(element, *names):
            if (value := value_of(extension)) is not None:
                self._taken.add(id(extension))
                return value
        return None

    def left_in(self, element: Json) -> list[str]:
        found = (each for part in parts_of(element) for each in part.get("extension") or [])
        # One without a slash is a part of the extension that holds it.
        left = (
            each for each in found if id(each) not in self._taken and re.search("[/:]", each["url"])
        )
        return sorted({name for name in map(name_of, left) if not HARMLESS.fullmatch(name)})


def parts_of(element: Any) -> Iterator[Json]:
    """The element and every object in it, short of its own items."""
    if isinstance(element, list):
        for each in element:
            yield from parts_of(each)
    elif isinstance(element, dict):
        yield element
        yield from parts_of([part for key, part in element.items() if key not in NOT_SCANNED])


def is_modified(element: Json) -> bool:
    return any(part.get("modifierExtension") for part in parts_of(element))
