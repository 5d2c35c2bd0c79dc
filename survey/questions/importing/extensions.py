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
    """The last part of the extension's URL. HL7 has changed the beginning over the years."""
    name: str = extension["url"].rpartition("/")[2]
    return name.removeprefix("sdc-").removeprefix("questionnaire-")


def value_of(extension: Json) -> Any:
    return next((value for key, value in extension.items() if key.startswith("value")), None)


class Extensions:
    def __init__(self) -> None:
        self._taken: set[int] = set()

    def find(self, element: Json | None, *names: str) -> list[Json]:
        return [each for each in (element or {}).get("extension") or [] if name_of(each) in names]

    def take_all(self, element: Json | None, *names: str) -> list[Json]:
        found = self.find(element, *names)
        self._taken.update(map(id, found))
        return found

    def take(self, element: Json | None, *names: str) -> Any:
        """Take the first extension that has one of the names and a value, and return the value."""
        for extension in self.find(element, *names):
            if (value := value_of(extension)) is not None:
                self._taken.add(id(extension))
                return value
        return None

    def not_taken_in(self, element: Json) -> list[str]:
        found = (each for part in _parts_of(element) for each in part.get("extension") or [])
        # A URL without a slash or colon names a part of the extension that holds it.
        complete = (each for each in found if re.search("[/:]", each["url"]))
        left = (each for each in complete if id(each) not in self._taken)
        return sorted({name for name in map(name_of, left) if not HARMLESS.fullmatch(name)})


def _parts_of(element: Any) -> Iterator[Json]:
    """The element and every object in it, except those in its items."""
    if isinstance(element, list):
        for each in element:
            yield from _parts_of(each)
    elif isinstance(element, dict):
        yield element
        yield from _parts_of([part for key, part in element.items() if key not in NOT_SCANNED])


def has_modifier(element: Json) -> bool:
    return any(part.get("modifierExtension") for part in _parts_of(element))
