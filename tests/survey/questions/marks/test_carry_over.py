import pytest

from survey.questions.marks.carry_over import CarryOver
from tests.support.questionnaires import choice, control, item, limits, read, scale


def harm(*labels, **rest):
    return choice("harm", *labels, **rest)


def worst_at(end):
    return item("pain", "integer", item=[item("end", "display", extension=[control(end)])])


@pytest.mark.parametrize(
    ("before", "mark", "after", "proposed"),
    [
        (harm("Never", "Daily"), "harm=c1", harm("Daily", "Never"), ["harm=c0"]),
        (harm("Never", "Daily"), "harm=c1", harm("Never"), []),
        (
            harm("Never", "Daily"),
            "harm=c1",
            harm("Never", "Daily", text="Do you walk?"),
            ["harm=c1"],
        ),
        (harm("Never", "Daily"), "harm=c1", harm("Never", "Daily", linkId="q9"), ["q9=c1"]),
        (
            item("pain", "integer", extension=limits(maxValue=10)),
            "pain>=8",
            item("pain", "integer", extension=limits(maxValue=100)),
            ["pain>=8"],
        ),
        (worst_at("upper"), "pain>=8", worst_at("lower"), ["pain>=8"]),
        (scale("a", 0, 3), "score>=3", scale("a", 0, 30), ["score>=3"]),
    ],
    ids=[
        "other words",
        "code gone",
        "other question",
        "other id",
        "other range",
        "reversed",
        "other weights",
    ],
)
def test_a_mark_that_may_mean_something_else_needs_confirming(before, mark, after, proposed):
    carried = CarryOver(read(before)[0], [mark], read(after)[0])
    assert (carried.needs_confirming, carried.marks) == (True, proposed)
    assert f"The urgent answer {mark} was" in " ".join(carried.lines())
