"""A question's options, weights and units, from wherever FHIR allows them to stand."""

import math

from inbox.phrases import phrase
from survey.questions.answers import Json, code_of
from survey.questions.importing.context import Reading
from survey.questions.importing.extensions import is_modified, value_of
from survey.questions.importing.faults import CannotHonour
from survey.questions.items import Option

WEIGHTS = ("ordinalValue", "itemWeight", "valueset-ordinalValue", "codesystem-ordinalValue")
PREFIXES = ("optionPrefix", "valueset-label", "codesystem-label")
VALUE_TYPES = ("valueCoding", "valueString", "valueInteger", "valueDate", "valueTime")
MAX_OPTIONS = 1000
YES_OR_NO = [
    Option(label="Yes", answer={"valueBoolean": True}),
    Option(label="No", answer={"valueBoolean": False}),
]


def options_of(link_id: str, source: Json, reading: Reading) -> list[Option]:
    if source["type"] == "boolean":
        if source.get("answerOption") or source.get("answerValueSet"):
            reading.remarks.add(
                link_id, phrase("a boolean has no options, so Yes and No are offered")
            )
        return YES_OR_NO
    if source.get("answerValueSet"):
        if source.get("answerOption"):
            reading.remarks.add(
                link_id, phrase("the options are its value set's, and not its answerOption")
            )
        options = _of_value_set(link_id, source["answerValueSet"], reading)
    else:
        options = [_of_entry(entry, reading) for entry in source.get("answerOption") or []]
    if len(options) > MAX_OPTIONS:
        raise CannotHonour(phrase("it has more than {most} options", most=f"{MAX_OPTIONS:,}"))
    if len({code_of(option.answer) for option in options}) < len(options):
        if len({(code_of(option.answer), option.label) for option in options}) < len(options):
            raise CannotHonour(phrase("two of its options have the same code and the same words"))
        reading.remarks.add(
            link_id, phrase("options share a code, so only `display` tells them apart")
        )
    if not all(math.isfinite(option.weight or 0) for option in options):
        raise CannotHonour(phrase("a weight is not a number"))
    if len({option.words for option in options}) < len(options):
        reading.remarks.add(link_id, phrase("two options read the same"))
    if any(
        {"code"} == option.answer.get("valueCoding", {}).keys() - {"system"} for option in options
    ):
        reading.remarks.add(link_id, phrase("an option has no display, so patients see its code"))
    return options


def units_of(link_id: str, source: Json, reading: Reading) -> list[Option]:
    extensions = reading.extensions
    offered = extensions.take_all(source, "unitOption") if source["type"] == "quantity" else []
    codings = [value_of(each) for each in offered] or filter(
        None, [extensions.take(source, "unit")]
    )
    units = [_of_entry({"valueCoding": coding}, reading) for coding in codings]
    if source["type"] == "quantity" and (reference := extensions.take(source, "unitValueSet")):
        units = _of_value_set(link_id, reference, reading)
    return units


def _of_entry(entry: Json, reading: Reading, *definitions: Json) -> Option:
    kind = next((kind for kind in VALUE_TYPES if kind in entry), None)
    if kind is None:
        raise CannotHonour(phrase("one of its options has no value of a kind that can be shown"))
    value, extensions = entry[kind], reading.extensions
    places = [entry, *definitions]
    if kind == "valueCoding":
        places.append(value)
        translated = value.get("_display")
        value = {name: str(value[name]) for name in ("system", "code", "display") if name in value}
        label = value.get("display") or value["code"]
    else:
        translated, label = entry.get(f"_{kind}"), str(value)
    prefixes = [extensions.take(place, *PREFIXES) for place in places]
    return Option(
        label=label,
        answer={kind: value},
        weight=_weight(places, reading),
        prefix=next((str(prefix) for prefix in prefixes if prefix is not None), ""),
        is_exclusive=any(extensions.take(place, "optionExclusive") for place in places),
        translations=reading.translations(label=translated),
    )


def _weight(places: list[Json], reading: Reading) -> float | None:
    found = [each for place in places for each in reading.extensions.take_all(place, *WEIGHTS)]
    weights = [value_of(each) for each in found]
    properties = (each for place in places for each in place.get("property", []))
    weights += [value_of(each) for each in properties if each["code"] == "itemWeight"]
    reading.weight_url = reading.weight_url or (found[0]["url"] if found else "")
    return next((float(weight) for weight in weights if weight is not None), None)


def _of_value_set(link_id: str, reference: str, reading: Reading) -> list[Option]:
    value_set = reading.value_sets.find(reference)
    if is_modified(value_set):
        raise CannotHonour(
            phrase("its value set has a modifierExtension, which changes its meaning")
        )
    options = []
    for listed, defined in reading.value_sets.concepts(value_set):
        option = _of_entry({"valueCoding": {**defined, **listed}}, reading, listed, defined)
        for designation in [*listed.get("designation", []), *defined.get("designation", [])]:
            if language := designation.get("language", "").lower():
                option.translations.setdefault(language, {"label": designation["value"]})
        reading.remark_on_the_rest(link_id, {**defined, **listed, "concept": [], "contains": []})
        options.append(option)
    return options
