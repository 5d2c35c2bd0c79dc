from unicodedata import normalize

import pytest

from survey.console.masks import mask


@pytest.mark.parametrize("name", ["이수", "이 수", normalize("NFD", "이수"), "Li"])
def test_nothing_shows_of_a_name_of_two_letters(name):
    assert mask(name, first=1) == "•••"


def test_less_than_half_shows_of_any_name_or_number():
    assert (mask("홍길동", first=1), mask("00012345", last=2)) == ("홍•••", "•••45")
    assert (mask("1234", last=2), mask("1588-1234", last=4)) == ("•••", "•••")
