"""A question's options and their weights, from wherever FHIR allows them to stand."""

from collections.abc import Iterator
from typing import Any

from survey.questions.items import Option, comparable

Json = dict[str, Any]

WEIGHTS = ("ordinalValue", "itemWeight", "questionnaire-ordinalValue", "valueset-ordinalValue")
VALUE_TYPES = ("valueCoding", "valueString", "valueInteger", "valueDate", "valueTime")


class CannotHonour(Exception):
    """One item asks for something that matters, and that we cannot do."""


def extensions(element: Json) -> dict[str, Any]:
    """Each extension's value, by the last part of its URL."""
    return {
        extension["url"].rpartition("/")[2]: next(
            (value for name, value in extension.items() if name.startswith("value")), None
        )
        for extension in element.get("extension") or []
    }


def options_of(item: Json, contained: list[Json]) -> list[Option]:
    if item.get("answerValueSet"):
        options = list(_from_value_set(value_set_of(item, contained), contained))
    else:
        options = [_option(entry) for entry in item.get("answerOption") or []]
    if len({comparable(option.answer) for option in options}) < len(options):
        raise CannotHonour("two of its options have the same code")
    return options


def value_set_of(item: Json, contained: list[Json]) -> Json:
    wanted = item["answerValueSet"]
    for resource in contained:
        if wanted.partition("|")[0] in (f"#{resource.get('id')}", resource.get("url")):
            return resource
    if wanted.startswith("#"):
        raise CannotHonour(f"the file does not contain its value set {wanted}")
    raise CannotHonour(
        f"its options live on another server ({wanted}); put them in answerOption, or in a "
        "contained value set"
    )


def _option(entry: Json) -> Option:
    kind = next((kind for kind in VALUE_TYPES if kind in entry), None)
    if kind is None:
        raise CannotHonour("one of its options has no value of a kind that can be shown")
    if kind != "valueCoding":
        return Option(label=str(entry[kind]), answer={kind: entry[kind]}, weight=_weight(entry))
    coding = entry[kind]
    known = {name: str(coding[name]) for name in ("system", "code", "display") if name in coding}
    label = known.get("display") or known["code"]
    return Option(label=label, answer={kind: known}, weight=_weight(entry, coding))


def _weight(*elements: Json) -> float | None:
    found = (extensions(element).get(name) for element in elements for name in WEIGHTS)
    return next((float(weight) for weight in found if weight is not None), None)


def _from_value_set(value_set: Json, contained: list[Json]) -> Iterator[Option]:
    if expansion := value_set.get("expansion", {}).get("contains"):
        concepts = list(_flattened(expansion, "contains"))
    else:
        concepts = list(_composed(value_set.get("compose", {}), contained))
    for concept in concepts:
        defined = _defined_concepts(concept.get("system"), contained).get(concept["code"], {})
        option = _option({"valueCoding": {**defined, **concept}})
        option.weight = _weight(concept, defined)
        yield option


def _composed(compose: Json, contained: list[Json]) -> Iterator[Json]:
    if compose.get("exclude"):
        raise CannotHonour("its value set has exclusions; list the options instead")
    for include in compose.get("include", []):
        system = include.get("system")
        concepts = include.get("concept") or _defined_concepts(system, contained).values()
        if not concepts or include.get("filter") or include.get("valueSet"):
            raise CannotHonour("its value set takes options from another server; list them instead")
        yield from ({**concept, "system": system} if system else concept for concept in concepts)


def _defined_concepts(system: str | None, contained: list[Json]) -> dict[str, Json]:
    return {
        concept["code"]: concept
        for resource in contained
        if resource.get("resourceType") == "CodeSystem" and resource.get("url") == system
        for concept in _flattened(resource.get("concept", []), "concept")
    }


def _flattened(concepts: list[Json], children: str) -> Iterator[Json]:
    for concept in concepts:
        if "code" in concept and not concept.get("abstract"):
            yield concept
        yield from _flattened(concept.get(children, []), children)
