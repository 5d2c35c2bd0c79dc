"""The questionnaires of the rows `answering` and `judging`, as FHIR files."""

import json
from typing import Any

Json = dict[str, Any]

SDC = "http://hl7.org/fhir/uv/sdc/StructureDefinition/sdc-questionnaire-"
WEIGHT = "http://hl7.org/fhir/StructureDefinition/ordinalValue"
OPTIONS = 4
BLOCK = 5  # questions, of which the first decides whether the others are asked
# The usual way to find a question wherever it stands, also under another question's answer.
ITEMS = "%resource.repeat(item | answer.item)"
TOTAL = "%resource.item.where(linkId != 'total').answer.value.ordinal().sum()"


def scored(questions: int) -> bytes:
    """Make a form of weighted questions, with a total that an expression calculates."""
    calculation = _expression("calculatedExpression", TOTAL)
    total = {"linkId": "total", "type": "decimal", "text": "Total", "extension": [calculation]}
    return _file([*map(_question, range(questions)), total])


def with_rules(questions: int) -> bytes:
    """Make a summed form in which four of every five questions have an enableWhenExpression."""
    items = [_question(number) for number in range(questions)]
    for number, item in enumerate(items):
        if number % BLOCK:
            deciding = f"{ITEMS}.where(linkId = 'q{number - number % BLOCK}')"
            rule = f"{deciding}.answer.value.code != 'c0'"
            item["extension"] = [_expression("enableWhenExpression", rule)]
    return _file(items)


def _question(number: int) -> Json:
    options = [
        {
            "valueCoding": {"code": f"c{weight}", "display": f"Option {weight}"},
            "extension": [{"url": WEIGHT, "valueDecimal": weight}],
        }
        for weight in range(OPTIONS)
    ]
    text = f"Question {number}"
    return {"linkId": f"q{number}", "type": "choice", "text": text, "answerOption": options}


def _expression(role: str, text: str) -> Json:
    return {"url": SDC + role, "valueExpression": {"language": "text/fhirpath", "expression": text}}


def _file(items: list[Json]) -> bytes:
    return json.dumps({"resourceType": "Questionnaire", "item": items}).encode()
