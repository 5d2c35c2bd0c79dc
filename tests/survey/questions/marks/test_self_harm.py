import importlib

import pytest

from survey.questions.items import Definition
from survey.questions.marks.carry_over import CarryOver
from tests.support.questionnaires import choice, item, read, scale

NINTH = [{"system": "http://loinc.org", "code": "44260-8"}]


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        (scale("q", 0, 1, 2, code=NINTH), ["q=c1", "q=c2"]),
        (scale("q", 2, 1, 0, code=NINTH), ["q=c0", "q=c1"]),
        (scale("/44249-1/44260-8", 0, 1), ["/44249-1/44260-8=c1"]),
        (choice("q", "Often", "Never", code=NINTH), ["q=c0"]),
        (choice("q", "전혀 없음", "며칠 동안", code=NINTH), ["q=c1"]),
        (
            item("q", "boolean", code=[NINTH[0] | {"code": "93247-5"}]),
            ["q=True"],
        ),
        (item("q", "integer", code=NINTH), ["q>0"]),
        (
            scale("q", 0, 1, code=[NINTH[0] | {"code": "1-8", "display": "Harming myself [EPDS]"}]),
            ["q=c1"],
        ),
        (scale("q", 0, 1, code=[{"system": "http://loinc.org", "code": "44250-9"}]), []),
        (scale("q", 0, 1, code=[{"system": "urn:local", "code": "44260-8"}]), []),
    ],
)
def test_a_question_that_loinc_codes_as_self_harm_is_marked(question, expected):
    first = CarryOver(Definition(items=[]), [], read(question)[0])
    assert (first.marks, first.needs_confirming) == (expected, False)
    assert ("about self-harm" in " ".join(first.lines())) == bool(expected)


@pytest.mark.parametrize(
    ("question", "before", "added"),
    [
        (scale("q", 0, 1, 2, text="Thoughts that you would be better off dead"), [], 2),
        (scale("q", 0, 1, 2, text="차라리 죽는 것이 낫겠다는 생각"), ["score>=2"], 2),
        (scale("/44260-8", 0, 1, 2), [], 2),
        (scale("/44260-8", 0, 1, 2), ["/44260-8=c2"], 0),
        (scale("q", 0, 1, 2, text="Did you hurt yourself when you fell?"), [], 0),
        (scale("q", 0, 1, 2, text="나는 죽는 것이 걱정된다"), [], 0),
        (scale("q", 0, 1, 2, text="운동에 시간을 투자해 보셨습니까?"), [], 0),
    ],
)
def test_the_upgrade_marks_it_in_a_stored_version_unless_it_has_marks(question, before, added):
    migration = importlib.import_module("survey.migrations.0016_self_harm_marks")
    stored = read(question)[0].model_dump(exclude_defaults=True)
    expected = [f"{question['linkId']}=c{n}" for n in (1, 2)][:added]
    assert migration.mark(stored, before) == expected
