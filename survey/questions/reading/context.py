"""What the readers of one file share."""

from collections.abc import Iterable

from survey.questions.answers import Json
from survey.questions.reading.extensions import Extensions, value_of
from survey.questions.reading.faults import Remarks
from survey.questions.reading.value_sets import ValueSets


class Reading:
    def __init__(self, resource: Json, supplied: Iterable[Json]) -> None:
        self.extensions = Extensions()
        self.remarks = Remarks()
        self.value_sets = ValueSets(resource.get("contained") or [], supplied)
        self.weight_url = ""
        self.left_out: set[str] = set()  # link ids whose value we will never have

    def translations(self, **elements: Json | None) -> dict[str, dict[str, str]]:
        """Each keyword is a field of ours, with the file's `_text`, `_display` or the like."""
        found: dict[str, dict[str, str]] = {}
        for field, element in elements.items():
            for translation in self.extensions.take_all(element, "translation"):
                parts = {part["url"]: value_of(part) for part in translation["extension"]}
                found.setdefault(parts["lang"].lower(), {})[field] = parts["content"]
        return found

    def remark_on_the_rest(self, link_id: str, element: Json) -> None:
        for name in self.extensions.left_in(element):
            self.remarks.add(link_id, f"the extension {name} is not honoured")
