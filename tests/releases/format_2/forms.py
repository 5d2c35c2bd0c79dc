"""The forms that release 1.7.0 imported, beside its samples. This runs in that release."""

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


def add_all():
    add("SUMMED", [*SCALES, item("total", "integer")], total_item="total")

    weights = variable("given", f"{answers_to('a', 'b')}.value.weight()")
    is_worst = f"{answers_to('a')}.value.code = 'c3'"
    mean = calculated("mean", "%given.avg() / 3 * 100", "decimal", weights)
    add("FHIRPATH", [*SCALES, item("why", "text", extension=enabled_if(is_worst)), mean])

    # The file's own rule leaves `difficulty` out. The release could not read it, and summed all.
    in_cql = expression("sdc-questionnaire-calculatedExpression", "A + B", "text/cql")
    total = item("total", "integer", extension=[in_cql])
    add("CQL", [*SCALES, scale("difficulty", 0, 1, 2, 3), total], total_item="total")

    revised = add("REVISED", SCALES, urgent=["a=c3"])
    import_questionnaire(revised, questionnaire(*SCALES, item("added", "text")), hold=True)


def add(code, items, **choices):
    form = Form.objects.create(code=code, title=f"The form {code}")
    form.groups.add(Group.objects.get(code="ONC"))
    import_questionnaire(form, questionnaire(*items), **choices)
    return form
