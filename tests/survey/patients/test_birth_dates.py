import pytest

from survey.patients import birth_dates


@pytest.mark.parametrize(
    "typed",
    [
        "19480503",
        " 1948-05-03 ",
        "1948.5.3.",
        "1948/5/3",
        "1948 5 3",
        "1948 0503",
        "1948.0503",
        "48 0503",
        "1948,5,3",
        "3 May 48",
        "May 3, 48",
        "1948년 5월 3일",
        "1948년5월3일생",
        "48년 5월 3일",
        "480503",
        "48.5.3",
        "480503-2******",
        "03051948",
        "05031948",
        "3/5/1948",
        "05/03/48",
        "3 May 1948",
        "may 3rd, 1948",
        "１９４８０５０３",  # noqa: RUF001
    ],
)
def test_she_may_type_it_in_any_usual_way(typed):
    assert (48, 5, 3) in birth_dates.days_meant_by(typed)


@pytest.mark.parametrize("typed", ["", "1948", "May", "19481303", "1948-02-30", "x" * 9999, "\0"])
def test_what_names_no_day_is_no_guess(typed):
    assert birth_dates.days_meant_by(typed) == set()


def test_a_whole_date_is_one_guess():
    assert birth_dates.days_meant_by("19480503") == {(48, 5, 3)}


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("19700101", "1970-01-01"),
        ("1970-01-01T00:00:00+09:00", "1970-01-01"),
        ("197001010930", "1970-01-01"),
        ("700101", "1970-01-01"),
        ("050131", "2005-01-31"),
        ("00000000", ""),
        ("19000101", ""),
        ("99991231", ""),
        ("197001", None),
        ("200101", None),
        ("03/05/1948", None),
        ("20900101", None),
    ],
)
def test_the_hospitals_is_read_or_left_but_never_guessed(written, read):
    assert birth_dates.read(written) == read
