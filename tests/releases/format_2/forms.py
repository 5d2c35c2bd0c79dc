"""The forms that release 1.7.0 imported, beside its samples. `add_all` runs in that release."""

from survey.catalogue.versions import import_questionnaire
from survey.models import Form, Group
from tests.support.questionnaires import (
    answers_to,
    calculated,
    enabled_if,
    expression,
    item,
    questionnaire,
    scale,
    variable,
)

SCALES = [scale("a", 0, 1, 2, 3), scale("b", 0, 1, 2, 3)]
GIVEN = variable("given", f"{answers_to('a', 'b')}.value.weight()")
IN_CQL = expression("sdc-questionnaire-calculatedExpression", "A + B", "text/cql")
ITEMS = {
    "SUMMED": [*SCALES, item("total", "integer")],
    "FHIRPATH": [
        *SCALES,
        item("why", "text", extension=enabled_if(f"{answers_to('a')}.value.code = 'c3'")),
        calculated("mean", "%given.avg() / 3 * 100", "decimal", GIVEN),
    ],
    # The file's own rule leaves `difficulty` out. The release could not read it, and summed all.
    "CQL": [*SCALES, scale("difficulty", 0, 1, 2, 3), item("total", "integer", extension=[IN_CQL])],
    "REVISED": SCALES,
}


def add_all():
    add("SUMMED", total_item="total")
    add("FHIRPATH")
    add("CQL", total_item="total")
    revised = add("REVISED", urgent=["a=c3"])
    import_questionnaire(revised, questionnaire(*SCALES, item("added", "text")), hold=True)


def add(code, **choices):
    form = Form.objects.create(code=code, title=f"The form {code}")
    form.groups.add(Group.objects.get(code="ONC"))
    import_questionnaire(form, questionnaire(*ITEMS[code]), **choices)
    return form
