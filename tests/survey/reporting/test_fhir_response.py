import pytest
from fhir.resources.R4B.questionnaireresponse import QuestionnaireResponse as WithValuesChecked
from fhirclient.models.questionnaireresponse import QuestionnaireResponse

from legacy_adapter.outbound import result_wording
from simulator.patients import send_answers
from survey.models import Assignment, Questionnaire
from tests.support.driving import READER, work
from tests.support.patient import CONSENT, ask
from tests.support.questionnaires import answers_to, calculated, item, scale, unit, when

SCORES = [calculated(name, f"{answers_to(name[0])}.weight()", "integer") for name in ("a2", "b2")]


@pytest.fixture
def respond(client, link):
    def post_and_fetch(**fields):
        assert send_answers(client, link, CONSENT | fields).status_code == 303
        return fetch(client)

    return post_and_fetch


def fetch(client):
    resource = client.get("/api/legacy/surveys/S-1/response", headers=READER).json()
    assert QuestionnaireResponse(resource, strict=True).as_json() == resource
    WithValuesChecked.model_validate(resource)
    return resource


def test_nested_answers_of_every_type_are_valid(respond):
    typed = {"integer": "1", "decimal": "1.5", "date": "2027-01-05", "time": "09:30"}
    typed |= {
        "dateTime": "2027-01-05 09:30",
        "quantity": "70",
        "url": "example.org",
        "boolean": "0",
    }
    children = [item(kind, kind, extension=[unit("kg")] * (kind == "quantity")) for kind in typed]
    ask(item("g", "group", item=[scale("parent", 1, item=children)]))
    resource = respond(q1="0", **{f"q{n}": text for n, text in enumerate(typed.values(), 2)})
    [parent] = resource["item"][0]["item"]
    assert [each["linkId"] for each in parent["answer"][0]["item"]] == list(typed)


def test_it_names_the_version_and_has_the_files_own_text(respond):
    root = {"url": "http://x.example/q", "version": "2.1"}
    ask(item("a", "text", prefix="1."), item("b", "text", text=""), root=root)
    resource = respond(q0="x", q1="y")
    assert resource["questionnaire"] == "http://x.example/q|2.1"
    assert [each.get("text") for each in resource["item"]] == ["Question a", None]


def test_required_read_only_items_are_there(respond):
    locked = {"readOnly": True, "required": True}
    ask(
        item("q", "text"),
        item("site", "string", initial=[{"valueString": "N"}], **locked),
        item("age", "integer", **locked),
    )
    _, site, age = respond(q0="x")["item"]
    assert site["answer"] == [{"valueString": "N"}]
    assert age["answer"][0]["extension"][0]["valueCode"] == "unknown"


def test_a_required_score_stands_in_its_group_and_brings_no_optional_group_in(respond):
    absent = calculated("t", f"{answers_to('a')}.weight()", required=True)
    skipped = item("skipped", "group", item=[scale("a", 1, required=True), calculated("one", "1")])
    high = calculated("high", "1", required=True, enableWhen=[when("t", ">", answerInteger=0)])
    ask(item("q", "text"), skipped, item("scores", "group", required=True, item=[absent, high]))
    _, scores = respond(q0="x")["item"]
    assert [[*each["answer"][0]] for each in scores["item"]] == [["extension"]]


def test_each_consent_is_there_as_it_was_put_and_answered(respond):
    survey = Assignment.objects.get()
    survey.consents.append({"code": "STUDY", "title": "Research", "text": "", "required": False})
    survey.save()
    care, study = respond(q1="1", q3="0", q4="0")["contained"]
    assert (care["status"], care["policyRule"]["coding"][0]["code"]) == ("active", "CARE")
    assert care["policyRule"]["text"] == survey.consents[0]["text"]
    assert (study["status"], study["sourceReference"]) == ("rejected", {"reference": "#"})


def test_scores_reach_the_hospital_and_stand_in_the_response(respond, hospital):
    ask(scale("a", 0, 2), scale("b", 0, 3), *SCORES, total_item="b2")
    resource = respond(q0="0", q1="1")
    work()
    result = hospital.results[-1]
    assert (result["scores"], result["score"]) == ({"a2": 0, "b2": 3}, 3)
    assert result_wording.template_variables(result)["scores"] == {"score": 3, "a2": 0, "b2": 3}
    assert [each["answer"] for each in resource["item"][2:]] == [
        [{"valueInteger": n}] for n in (0, 3)
    ]


def test_a_stored_score_never_changes(respond, client):
    ask(scale("a", 0, 2), SCORES[0])
    before = respond(q0="1")
    version = Questionnaire.objects.get(form__code="PAIN01", version=2)
    version.definition["items"][1]["calculation"] = "99"
    version.save()
    assert fetch(client) == before
