import json

import pytest

from legacy_adapter.formats.document import Dialect
from legacy_adapter.formats.json_body import JsonDocument


@pytest.mark.parametrize("written", [int, str])
@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("max_by(phones, &seq).number", "ten"),
        ("min_by(phones, &seq).number", "two"),
        ("max_by(phones, &to_number(seq)).number", "ten"),
        ("sort_by(phones, &seq)[-1].number", "ten"),
        ("max(phones[].seq)", "10"),
        ("sort(phones[].seq)[0]", "2"),
        ("sum(phones[].seq)", "21"),
        ("phones[?seq > '9'].number", "ten"),
        ("phones[?seq > `9`].number", "ten"),
        ("phones[?to_number(seq) > '9'].number", "ten"),
        ("phones[?to_number(seq) >= `9.5`].number", "ten"),
        ("phones[?to_number(seq) == '9'].number", "nine"),
        ("phones[?seq == `9`].number", "nine"),
        ("phones[?flags[0] == '9'].number", "nine"),
        ("phones[?seq == '09'].number", ""),
        ("phones[?seq > missing].number", ""),
        ("max_by(phones, &number).number", "two"),
        ("max_by(phones, &since).number", "two"),
    ],
)
def test_numbers_order_as_numbers(written, path, value):
    rows = [(9, "nine", 202612310900), (10, "ten", 20260101), (2, "two", 20270101)]
    phones = [
        {"seq": written(a), "flags": [written(a)], "number": b, "since": written(c)}
        for a, b, c in rows
    ]
    document = JsonDocument(json.dumps({"phones": phones}), "utf-8", Dialect())
    assert document.values(path, document.root) == ([value] if value else [])
