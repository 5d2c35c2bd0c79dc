"""The elements of a FHIR resource, with their types in R4, and the plain values that they hold."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from itertools import zip_longest
from typing import Any

from inbox.phrases import phrase
from survey.questions.answers import Json
from survey.questions.fhirpath.faults import failure
from survey.questions.fhirpath.moments import Moment
from survey.questions.fhirpath.quantities import Quantity

Values = list[Any]  # a collection: elements and plain values

ITEM = "QuestionnaireResponse.item"
MOMENTS = {"date": "Date", "dateTime": "DateTime", "instant": "DateTime", "time": "Time"}
SYSTEM_TYPES = {bool: "Boolean", int: "Integer", Decimal: "Decimal", str: "String"}
SYSTEM_NAMES = {*SYSTEM_TYPES.values(), *MOMENTS.values(), "Quantity"}
# The standard knows only `answer.value`, but questionnaires everywhere write `answer.valueCoding`.
SPELT_WITH_THEIR_TYPE = ("Questionnaire", "Extension")


@dataclass(frozen=True, eq=False, slots=True)
class Element:
    data: Any  # as in JSON. None for a primitive that has only extensions.
    type: str  # such as "Coding", or the path of a part such as "Questionnaire.item"
    beside: Json | None = None  # a primitive's extensions, which JSON keeps under `_name`


def children_named(parent: Any, name: str) -> Values:
    """The children with that name. A resource's type, as in `Questionnaire.item`, names itself."""
    if not isinstance(parent, Element):
        return []
    if name == parent.type and name[0].isupper():
        return [parent]
    content = _content(parent)
    found: Values = []
    for key, beside_key, kind in _keys_of(parent.type, name):
        if key in content or beside_key in content or key == "extension":  # see `_WeightedElement`
            found += _under(content, key, kind)
    return found


def children_of_all(parents: Values, name: str) -> Values:
    return [child for parent in parents for child in children_named(parent, name)]


def children(parent: Any) -> Values:
    """All children of an element, in the order of its JSON."""
    if not isinstance(parent, Element):
        return []
    types, content = _types_by_key(parent.type), _content(parent)
    keys = dict.fromkeys(key.removeprefix("_") for key in content)
    return [child for key in keys if key in types for child in _under(content, key, types[key])]


def plain(value: Any) -> Any:
    """What operators work on: a number, text, truth, Moment or Quantity; else the JSON itself."""
    if not isinstance(value, Element):
        return value
    data = value.data
    if isinstance(data, str) and value.type in MOMENTS:
        return Moment.read(data, MOMENTS[value.type]) or data
    if isinstance(data, dict) and "value" in data and "Quantity" in ancestry(value.type):
        return Quantity(Decimal(str(data["value"])), data.get("code") or data.get("unit") or "1")
    return Decimal(str(data)) if isinstance(data, float) else data


def only(values: Values) -> Any:
    """The plain value of a collection's only member, or None if the collection is empty."""
    if len(values) > 1:
        raise failure(phrase("several values stand where one is expected"))
    return plain(values[0]) if values else None


def is_number(value: Any) -> bool:
    return isinstance(value, int | Decimal) and not isinstance(value, bool)


def system_type(value: Any) -> str:
    """FHIRPath's name for the type of a plain value, or blank for a complex value."""
    if isinstance(value, Moment):
        return value.kind
    if isinstance(value, Quantity):
        return "Quantity"
    return next((name for kind, name in SYSTEM_TYPES.items() if isinstance(value, kind)), "")


@cache
def ancestry(kind: str) -> tuple[str, ...]:
    """The type, and all that it specialises."""
    parent = "BackboneElement" if "." in kind else _r4()["type2Parent"].get(kind)
    return (kind, *ancestry(parent)) if parent else (kind,)


def is_fhir_type(name: str) -> bool:
    return name in _r4()["type2Parent"] or name in ("Element", "Resource")


def elements_of(kind: str) -> dict[str, dict[str, str]]:
    """For each element's name, its keys in JSON with their types. Only a choice has several."""
    return _all_elements().get(kind) or _all_elements()["Element"]


def _content(parent: Element) -> Json:
    return parent.data if isinstance(parent.data, dict) else parent.beside or {}


def _under(content: Json, key: str, kind: str) -> Iterator[Element]:
    values, besides = content.get(key), content.get(f"_{key}")
    if values is None and besides is None:
        return
    for data, beside in zip_longest(_listed(values), _listed(besides)):
        is_resource = kind == "Resource" and isinstance(data, dict)
        yield Element(data, str(data.get("resourceType", kind)) if is_resource else kind, beside)


def _listed(value: Any) -> Values:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


@cache
def _keys_of(kind: str, name: str) -> list[tuple[str, str, str]]:
    """Each key that the element may have in JSON, the key of its extensions, and its type."""
    return [(key, f"_{key}", each) for key, each in elements_of(kind).get(name, {}).items()]


@cache
def _types_by_key(kind: str) -> dict[str, str]:
    return {key: each for keys in elements_of(kind).values() for key, each in keys.items()}


def _r4() -> Json:
    from fhirpathpy.models import models  # 7 MB, which workers do without

    return dict(models["r4"])


@cache
def _all_elements() -> dict[str, dict[str, dict[str, str]]]:
    model = _r4()
    parts = {path.rpartition(".")[0] for path in model["path2Type"]}
    types = {part: part for part in parts if "." in part}
    types |= model["path2Type"] | model["pathsDefinedElsewhere"]
    elements: dict[str, dict[str, dict[str, str]]] = defaultdict(dict)
    for path, kind in types.items():
        owner, _, name = path.rpartition(".")
        elements[owner][name] = {name: "string" if kind == "System.String" else kind}
    for path, suffixes in model["choiceTypePaths"].items():
        owner, _, name = path.rpartition(".")
        keys = {name + suffix: types.get(path + suffix, suffix) for suffix in suffixes}
        elements[owner][name] = keys
        if not owner.startswith(SPELT_WITH_THEIR_TYPE):
            for key in keys:
                elements[owner].pop(key, None)
    return dict(elements)
