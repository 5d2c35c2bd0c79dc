import pytest

from legacy_adapter.profile.templates import Template


@pytest.mark.parametrize(
    ("template", "text"),
    [
        ("'2027-01-05 09:30' | date('%H:%MZ')", "00:30Z"),
        ("'2027-01-05 09:30' | date('%H:%M', 'Asia/Dubai')", "04:30"),
        ("'abc' | digest('sha1') | base64", "qZk+NkcGgWq6PiVxeFDCbJzQ2J0="),
        (
            "'what do ya want for nothing?' | digest('md5', 'Jefe') | hex",
            "750c783e6ab0b503eaa86e310a5db738",  # RFC 2104's own example
        ),
    ],
)
def test_filters(template, text):
    assert Template(f"{{{{ {template} }}}}", "text", "utf-8").render({}) == text
