import pytest

from survey.questions.marks.thresholds import parse_mark
from survey.questions.marks.urgency import UnknownMark
from tests.support.questionnaires import answers_to, calculated, item, limits, read, scale, when

THREE = [scale(name, 0, 1, 2, 3) for name in "abc"]
SUM = calculated("sum", f"{answers_to(*'abc')}.weight().sum()")
ONLY_BOTH = f"iif({answers_to('a')}.weight() = 1 and {answers_to('b')}.weight() = 2, 50, 0)"
A_PLUS_ONLY_BOTH = f"{answers_to('c')}.weight() + {ONLY_BOTH}"
BY_AGE = f"{answers_to('age')}.value / 100 + iif({answers_to('age')}.value = 65, 3, 0)"
AGE = item("age", "integer", extension=limits(minValue=0, maxValue=100))
SOMETIMES = scale("b", 1, 2, enableWhen=[when("a", "exists", answerBoolean=True)])


@pytest.mark.parametrize(
    ("items", "reached", "beyond", "end"),
    [
        (THREE, "score>=9", "score>9", "highest possible value is 9"),
        (THREE, "score<=0", "score<0", "lowest possible value is 0"),
        (THREE, "a>=3", "a>=4", "is 3"),
        ([*THREE, SUM], "sum>=9", "sum>=200", "is 9"),
        ([*THREE, SUM], "score<1", "score<0", "is 0"),
        ([item("n", "integer", extension=limits(maxValue=10))], "n>=10", "n>10", "is 10"),
        (
            [*THREE, calculated("d", f"{answers_to('a')}.weight() - {answers_to('b')}.weight()")],
            "d>=3",
            "d>=4",
            "is 3",
        ),
    ],
)
def test_a_threshold_that_can_never_fire_is_refused(items, reached, beyond, end):
    definition, _ = read(*items)
    with pytest.raises(UnknownMark, match=f"can never fire.*{end}"):
        parse_mark(definition, beyond)
    assert parse_mark(definition, reached) == reached


@pytest.mark.parametrize(
    ("items", "mark"),
    [
        ([item("n", "integer"), calculated("c", f"{answers_to('n')}.value * 2")], "c>=1000000"),
        ([*THREE, calculated("c2", ONLY_BOTH)], "c2>=50"),
        ([*THREE, calculated("c2", A_PLUS_ONLY_BOTH)], "c2>=50"),
        ([AGE, calculated("c", BY_AGE)], "c>=3"),
        ([scale("a", 1, 2), SOMETIMES], "score<=1"),
    ],
)
def test_a_threshold_that_might_fire_is_accepted(items, mark):
    assert parse_mark(read(*items)[0], mark) == mark
