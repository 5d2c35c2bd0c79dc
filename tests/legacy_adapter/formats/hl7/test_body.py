import pytest

from legacy_adapter.formats.document import Dialect
from legacy_adapter.formats.hl7 import body
from legacy_adapter.formats.hl7.body import Hl7Document
from legacy_adapter.formats.opening import open_body
from legacy_adapter.refusal import Refusal

MSH = "MSH|^~\\&|EMR|WARD|||20270301||ORM^O01|M1|P|2.5"
PID = 'PID|1||7^^^A&1.2&ISO^VN~8^^^A^MR~9^^^B^MR||Kim^Mina||""'


def opened(*segments, msh=MSH, between="\r", codec="utf-8"):
    return open_body("hl7", between.join([msh, *segments]).encode(codec), "", "utf-8", Dialect())


def at(document, path):
    return document.values(path, document.root)


def for_each(document, leader, path):
    return [document.values(path, node) for node in document.nodes(leader)]


@pytest.mark.parametrize(
    ("path", "values"),
    [
        ("MSH-1", ["|"]),
        ("MSH-2", ["^~\\&"]),
        ("MSH-2.2", [""]),
        ("MSH-9.2", ["O01"]),
        ("/MSH-10", ["M1"]),
        ("PID-5", ["Kim"]),
        ("pid.5.2", ["Mina"]),
        ("PID-1.1.1", ["1"]),
        ("PID-1.2", [""]),
        ("PID-3", ["7"]),
        ("PID-3.4.2", ["1.2"]),
        ("PID-3[2].1", ["8"]),
        ("PID-3[4].1", [""]),
        ("PID-3[5=mr].1", ["8"]),
        ("PID-3[5=MR, 4=B].1", ["9"]),
        ("PID-3[5=PI|VN].1", ["7"]),
        ("PID-3[4.3=ISO].1", ["7"]),
        ("PID-3[5=SS].1", [""]),
        ("PID-7", [""]),
        ("PID-40", [""]),
        ("OBX[3.1=B]-5", ["two"]),
        ("OBX[2]-5", ["two"]),
        ("OBX[3=C]-5", []),
        ("OBX-5", ["one", "two"]),
        ("ZZZ-1", []),
    ],
)
def test_paths(path, values):
    assert at(opened(PID, "OBX|1||A^a||one", "OBX|2||B^b||two"), path) == values


@pytest.mark.parametrize("between", ["\n", "\r\n", "\r\r", "\n\n", "\r\n  "])
def test_segments_may_end_in_any_way(between):
    document = opened("PV1", PID, "ORC|NW", "", between=between)
    assert document.excerpt(document.as_one()) == f"{MSH}\rPV1\r{PID}\rORC|NW\r"


def test_a_line_feed_within_a_text_ends_no_segment():
    assert at(opened("PID|1|Main St\nAPT 5|8"), "PID-3") == ["8"]


@pytest.mark.parametrize(
    ("delimiters", "segment", "value"),
    [
        ("!*,?%", "PID!1!x*a?S?b|^%c,y", "a*b|^"),
        ("|^~\\&#", "PID|1|x^a\\P\\#", "a##"),
        ("|^~\\", "PID|1|x^a&b", "a"),
        ("|^~&", "PID|1|x^a&b", "a"),
        ("|^~\\\\&", "PID|1|x^a\\T\\b", "a&b"),
    ],
)
def test_the_header_declares_the_delimiters(delimiters, segment, value):
    msh = "MSH" + delimiters + MSH[8:].replace("|", delimiters[0])
    assert at(opened(segment, msh=msh), "PID-2.2") == [value]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (r"a\F\b\S\c\T\d\R\e\E\f", r"a|b^c&d~e\f"),
        (r"\E\F\E\.", r"\F\."),
        (r"\H\Kim\N\.", "Kim."),
        (r"a\.br\b\.sp999999999\c\.in+4\d", "a\nb\ncd"),
        (r"\XEAB980\.", "김."),
        (r"\XEA\\XB9\\X80\.", "김."),
        (r"\XEA\.", None),
        (r"C:\temp", r"C:\temp"),
        (r"\Zown\F\X1\.", r"\Zown\F\X1\."),
    ],
)
def test_escapes(written, meant):
    assert at(opened(f"NTE|{written}"), "NTE-1") == [meant]


@pytest.mark.parametrize("value", ['""', "|^~\\&", "\\F\\", "a\r\nb\x0b\x1c", "김é"])
def test_what_is_escaped_reads_back(value):
    assert at(opened(f"NTE|{Hl7Document.escape(value, 'utf-8')}"), "NTE-1") == [value]


@pytest.mark.parametrize(
    ("name", "codec", "text"),
    [
        ("", "utf-8", "김"),
        ("ASCII", "utf-8", "김"),
        ("unicode utf-8", "utf-8-sig", "김"),
        ("UTF-8", "utf-8", "김"),
        ("8859/1", "latin-1", "Zoë"),
        ("8859/5", "iso-8859-5", "Иван"),
        ("8859/15", "iso-8859-15", "Œ"),
        ("KS X 1001", "cp949", "똠"),
        ("EUC-KR", "euc-kr", "김"),
        # Each of these holds the byte of a delimiter.
        ("GB 18030-2000", "gb18030", "東億"),
        ("BIG-5", "big5", "醫院"),
        ("~ISO IR87", "iso-2022-jp", "日本"),
        ("ISO IR14~ISO IR87", "iso-2022-jp", "日本"),
    ],
)
def test_msh_18_names_the_charset(name, codec, text):
    msh = f"{MSH.replace('WARD', text)}||||||{name}"
    assert at(opened(f"PID|{text}|8", msh=msh, codec=codec), "PID-1") == [text]


def test_a_dispatch_never_reads_its_siblings_segments():
    document = opened(PID, "ORC|NW", "OBR|1", "NTE|a", "ORC|NW", "ORC|CA", "OBR|3")
    assert for_each(document, "ORC", "OBR-1") == [["1"], [], ["3"]]
    assert for_each(document, "ORC", "NTE-1") == [["a"], [], []]


def test_a_dispatch_never_reads_another_patients_segments():
    document = opened("PID|A", "PV1|a", "ORC|1", "ORC|2", "PID|B", "ORC|3")
    assert for_each(document, "ORC", "PID-1") == [["A"], ["A"], ["B"]]
    assert for_each(document, "ORC", "PV1-1") == [["a"], ["a"], []]
    assert for_each(document, "ORC", "/PV1-1") == [[], [], []]
    assert [document.excerpt(node) for node in document.nodes("ORC")[1:]] == [
        f"{MSH}\rPID|A\rPV1|a\rORC|2\r",
        f"{MSH}\rPID|B\rORC|3\r",
    ]


def test_its_own_segments_come_before_its_patients():
    document = opened("PID|A", "OBX|TEL|home", "ORC|1", "OBX|TEL|own", "ORC|2", "OBX|X|other")
    assert for_each(document, "ORC", "OBX[1=TEL]-2") == [["own"], ["home"]]


def test_an_obr_belongs_to_the_orc_before_it():
    document = opened("PID|A", "OBR|0", "ORC|NW", "OBR|1", "ORC|CA", "OBR|2")
    assert for_each(document, "OBR", "ORC-1") == [[], ["NW"], ["CA"]]


def test_an_appointments_patient_follows_it():
    assert for_each(opened("SCH|1", "PID|A", "PV1|a"), "SCH", "PID-1") == [["A"]]


def test_only_some_groups_may_be_dispatches():
    assert for_each(opened("OBR|1|LAB", "OBR|2|PRO"), "OBR[2=PRO]", "OBR-1") == [["2"]]


def test_one_dispatch_cannot_have_two_patients():
    with pytest.raises(Refusal, match="several PID"):
        opened("PID|A", "PID|B").as_one()


def test_a_line_that_is_no_segment_is_not_passed_over():
    with pytest.raises(Refusal, match="Segment 4 does not begin"):
        opened(PID, "ORC|NW|1", "orc|NW|2").nodes("ORC")


def test_shared_segments_are_searched_once_for_all_orders(monkeypatch):
    searched, in_segment = [], Hl7Document._text_in_segment
    monkeypatch.setattr(
        Hl7Document, "_text_in_segment", lambda *given: searched.append(1) or in_segment(*given)
    )
    shared = [f"OBX|{number}|v" for number in range(100)]
    document = opened(PID, *shared, *(f"ORC|{number}" for number in range(2000)))
    assert for_each(document, "ORC", "OBX[1=99]-2") == [["v"]] * 2000
    assert len(searched) <= 100


@pytest.mark.parametrize(
    ("segments", "said"),
    [
        (["NTE"] * body.MAX_SEGMENTS, "segments"),
        (["ORC|" + "~" * (body.MAX_PARTS + 1)], "repeats and components"),
        (["PID|" + "x" * 2**20, *["ORC|1"] * 16], "over 16 MiB"),
    ],
)
def test_limits(segments, said):
    with pytest.raises(Refusal, match=said):
        for_each(opened(*segments), "ORC", "ORC-1")
