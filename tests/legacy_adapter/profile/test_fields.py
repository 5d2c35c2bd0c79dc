import pytest

from tests.legacy_adapter.profile.samples import read, route


@pytest.mark.parametrize(
    ("name", "field", "given", "value"),
    [
        ("sendYn", '{ from = "x", codes = { true = "Y", false = "N" } }', False, "N"),
        ("formCd", '{ from = "x", codes = { p1 = "PAIN01", "*" = "*" } }', "P1", "PAIN01"),
        ("formCd", '{ from = "x", codes = { p1 = "PAIN01", "*" = "*" } }', "QOL", "QOL"),
        ("patno", '{ from = "x", pad = 6 }', 42, "000042"),
        ("patno", '{ from = "x", pad = 6 }', "A42", "A42"),
        ("patno", "{ from = 'x', pattern = '^H-(\\d+)$', pad = 4 }", "H-42", "0042"),
        ("patNm", '{ from = ["x", "absent", "x"], join = " " }', "Kim", "Kim Kim"),
        ("validDays", '"x"', 0.5, "0.5"),
        ("validDays", '{ from = "x", divide_by = 24 }', 36, "1.500000"),
        (
            "sendDtm",
            '{ from = "x", layout = "%d/%m/%y %HZ" }',
            "5/1/27 3Z",
            "2027-01-05T03:00:00+00:00",
        ),
        (
            "sendDtm",
            '{ from = "x", layout = "%y%m%d %p %I" }',
            "270105 오후 1",
            "2027-01-05T13:00:00",
        ),
        ("sendDtm", '{ from = "x", layout = "%d.%m.%Y" }', "5.1.2027", "2027-01-05T00:00:00"),
        ("sendDtm", '{ from = "x", layout = "%Y%m%d%H%M" }', "20271115", "20271115"),
        ("sendDtm", '{ from = "x", layout = "%s" }', 1799109000, "2027-01-05T00:30:00+00:00"),
    ],
)
def test_a_fields_steps(name, field, given, value):
    body = {"no": "S", "pt": "P", "x": given}
    assert read(route('format = "json"', **{name: field}), body, name) == ("", [(value,)])
