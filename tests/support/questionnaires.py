"""Small FHIR Questionnaires, made for the test at hand."""

import json

EXTENSIONS = "http://hl7.org/fhir/StructureDefinition"


def extension(name, **value):
    return {"url": f"{EXTENSIONS}/{name}", **value}


def item(link_id, kind, **rest):
    return {"linkId": link_id, "type": kind, "text": f"Question {link_id}", **rest}


def scale(link_id, *weights, **rest):
    options = [
        {"valueCoding": {"code": f"c{n}", "display": f"Option {n}"}}
        | (
            {}
            if weight is None
            else {"extension": [extension("ordinalValue", valueDecimal=weight)]}
        )
        for n, weight in enumerate(weights)
    ]
    return item(link_id, "choice", answerOption=options, **rest)


def when(question, operator, **answer):
    return {"question": question, "operator": operator, **answer}


def questionnaire(*items, **rest):
    return json.dumps({"resourceType": "Questionnaire", "item": items, **rest}).encode()
