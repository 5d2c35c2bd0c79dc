import pytest

from survey.patients import names


@pytest.mark.parametrize(
    ("name", "masked"),
    [
        ("홍길동", "홍*동"),
        ("홍 길동", "홍*동"),
        ("김수", "김*"),
        ("수", "*"),
        ("남궁민수", "남**수"),
        ("Mary O'Neil", "M** O**"),
        ("MarySmith", "M**"),
        (None, ""),
    ],
)
def test_a_name_is_masked(name, masked):
    assert names.masked(name) == masked
