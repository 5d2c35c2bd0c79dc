import pytest
from django.core.management import CommandError

from survey.models import Form
from survey.questions import fhir_reader
from survey.questions.report import describe
from tests.support.driving import command
from tests.support.questionnaires import extension, item, questionnaire, scale, when


def weighted(code, weight):
    return {"code": code, "extension": [extension("itemWeight", valueDecimal=weight)]}


@pytest.mark.parametrize(
    "contained",
    [
        [{"id": "vs", "compose": {"include": [{"concept": [weighted("a", 0), weighted("b", 4)]}]}}],
        [{"id": "vs", "expansion": {"contains": [weighted("a", 0), weighted("b", 4)]}}],
        [
            {"id": "vs", "compose": {"include": [{"system": "urn:ours"}]}},
            {
                "resourceType": "CodeSystem",
                "url": "urn:ours",
                "concept": [weighted("a", 0), weighted("b", 4)],
            },
        ],
    ],
)
def test_options_and_weights_are_found_in_a_contained_value_set(contained):
    source = questionnaire(item("q", "choice", answerValueSet="#vs"), contained=contained)
    [question] = fhir_reader.read(source)[0].items
    assert [(each.label, each.weight) for each in question.options] == [("a", 0), ("b", 4)]


def test_the_report_names_the_scored_questions_and_the_highest_total():
    source = questionnaire(
        item("g", "group", item=[scale("a", 0, 3), scale("b", 1, 2.5, -1, repeats=True)]),
        scale("c", None, None),
        item("sum", "decimal", text="Total score"),
    )
    report = " ".join(describe(fhir_reader.read(b"\xef\xbb\xbf" + source)[0]))
    assert "Scored questions: 2 (a, b). Highest total: 6.5." in report
    assert "name sum as the total" in report
    assert "sum is the total score" in " ".join(describe(fhir_reader.read(source, "sum")[0]))


@pytest.mark.parametrize(
    "mark",
    [
        extension("questionnaire-unit", valueCoding={"code": "{score}"}),
        extension("cqf-expression", valueExpression={"expression": "TotalScore"}),
    ],
)
def test_a_marked_total_is_never_asked(mark):
    source = questionnaire(scale("a", 1), item("sum", "integer", extension=[mark], readOnly=True))
    assert [each.is_asked for each in fhir_reader.read(source)[0].items] == [True, False]


def test_a_rating_in_points_is_asked_and_a_scaled_sum_refused():
    unit = extension("questionnaire-unit", valueCoding={"code": "{score}"})
    source = questionnaire(scale("a", 1), item("pain", "integer", extension=[unit]))
    assert fhir_reader.read(source)[0].items[1].is_asked
    scaled = extension("cqf-expression", valueExpression={"expression": "ordinal().sum() * 4"})
    with pytest.raises(fhir_reader.UnusableQuestionnaire, match=r"Item s: .*expression"):
        fhir_reader.read(questionnaire(scale("a", 1), item("s", "integer", extension=[scaled])))


def test_plain_text_may_share_a_link_id_and_an_ignored_limit_is_remarked_on():
    limit = extension("minValue", valueDate="2020-01-01")
    source = questionnaire(item("q", "display"), item("q", "date", extension=[limit]))
    assert fhir_reader.read(source)[1] == ["Item q: its minValue is not enforced."]


def test_a_question_without_text_takes_that_of_its_note():
    notes = [item("n1", "display", text="Town"), item("n2", "display", text="Where you live")]
    [question] = fhir_reader.read(questionnaire(item("q", "string", text="", item=notes)))[0].items
    assert (question.text, question.hint, question.items) == ("Town", "Where you live", [])


@pytest.mark.parametrize(
    ("rest", "remark"),
    [
        ({"readOnly": True}, "Item q is hidden or read-only, and is left out."),
        ({"text": "", "code": [{"display": "Pain"}]}, "Item q has no text. Patients see “Pain”."),
    ],
)
def test_what_patients_will_not_see_as_written_is_remarked_on(rest, remark):
    _, remarks = fhir_reader.read(questionnaire(item("a", "text"), item("q", "text", **rest)))
    assert remarks == [remark]


@pytest.mark.parametrize(("total", "fault"), [("q", "integer or a decimal"), ("z", "not in the")])
def test_a_named_total_must_be_a_number_in_the_file(total, fault):
    with pytest.raises(fhir_reader.UnusableQuestionnaire, match=fault):
        fhir_reader.read(questionnaire(scale("a", 1), item("q", "text")), total)


@pytest.mark.parametrize(
    ("compose", "fault"),
    [
        ({"exclude": [{}]}, "exclusions"),
        ({"include": [{"system": "urn:theirs"}]}, "another server"),
    ],
)
def test_a_value_set_that_does_not_list_its_options_is_refused(compose, fault):
    question = item("q", "choice", answerValueSet="#vs")
    with pytest.raises(fhir_reader.UnusableQuestionnaire, match=fault):
        fhir_reader.read(questionnaire(question, contained=[{"id": "vs", "compose": compose}]))


def nested(depth):
    return item(f"g{depth}", "group", item=[nested(depth - 1)]) if depth else item("q", "string")


@pytest.mark.parametrize(
    ("items", "fault"),
    [
        ([item("q", "choice", answerValueSet="http://x.example/vs")], "Item q: .*another server"),
        ([item("q", "choice", answerValueSet="#gone")], "Item q: .*does not contain"),
        ([item("q", "choice")], "Item q: .*without options"),
        ([item("a", "attachment"), item("b", "quantity")], "Item a: .*attachment.*\nItem b: "),
        ([item("q", "group", repeats=True)], "Item q: only a choice can repeat"),
        ([item("q", "string"), item("q", "text")], "Item q: .*same linkId"),
        ([item("q", "string", enableWhen=[when("z", "=", answerString="")])], "refers to z"),
        ([item("q", "string", enableWhen=[when("q", "=", answerString="")])], "waits for"),
        (
            [item("a", "date"), item("q", "text", enableWhen=[when("a", ">", answerInteger=1)])],
            "Item q: .*another type",
        ),
        (
            [scale("a", 1), item("q", "text", enableWhen=[when("a", "=", answerString="zz")])],
            "Item q: .*does not offer",
        ),
        (
            [item("q", "text", extension=[extension("sdc-questionnaire-enableWhenExpression")])],
            "Item q: .*expression",
        ),
        ([item("q", "choice", answerOption=5)], "Item q: it is not shaped"),
        ([item("q", "choice", answerOption=[{"valueString": "a"}] * 2)], "Item q: .*same code"),
        ([item("q", "choice", answerOption=[{"valueReference": {}}])], "Item q: .*no value"),
        ([item("q", "text", modifierExtension=[{"url": "urn:x"}])], "Item q: .*modifierExtension"),
        ([item("q", "group", item="none")], "not a list of objects"),
        ([item("q", "text", text="q" * 2**21)], "over 2 MiB"),
        ([item("q", "display")], "no question"),
        ([item("q", "text", text="\0")], "NUL"),
        ([nested(11)], "10 levels"),
        ([item(str(n), "text") for n in range(501)], "500 items"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_honoured_is_refused_by_item_and_cause(items, fault):
    with pytest.raises(fhir_reader.UnusableQuestionnaire, match=fault):
        fhir_reader.read(questionnaire(*items))


@pytest.mark.parametrize("content", [b"", b"[]", b'{"resourceType": "Bundle"}', b"[" * 100_000])
def test_another_kind_of_file_changes_nothing(db, tmp_path, content):
    form = Form.objects.create(code="F", title="F")
    (tmp_path / "q.json").write_bytes(content)
    with pytest.raises(CommandError, match="was not imported"):
        command("import_questionnaire", "F", tmp_path / "q.json")
    assert not form.versions.exists()


def test_a_new_version_keeps_the_urgent_marks_that_still_apply(db, tmp_path):
    form, file = Form.objects.create(code="F", title="F"), tmp_path / "q.json"
    file.write_bytes(questionnaire(scale("a", 0, 1), scale("b", 0, 1)))
    command("import_questionnaire", "F", file)
    form.versions.update(urgent_answers=["a=c1", "b=c1"])
    file.write_bytes(questionnaire(scale("a", 0, 1)))
    assert "1 answer(s) marked as urgent are gone" in command("import_questionnaire", "F", file)
    form.refresh_from_db()
    assert (form.questionnaire.version, form.questionnaire.urgent_answers) == (2, ["a=c1"])
