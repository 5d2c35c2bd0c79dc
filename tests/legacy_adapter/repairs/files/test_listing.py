"""What a file's rows are read as, and what is said of them before they go in."""

from datetime import date, time

import pytest
from django.core.management import CommandError
from django.utils import timezone

from inbox.models import AuditEntry, Message
from survey.models import Recipient, Schedule
from tests.support.driving import send, work
from tests.support.files import HEADINGS, as_csv, as_xlsx, dispatch
from tests.support.profiles import example

HEAD = "srvyDrawupNo,patno,formCd,patNm\n"
KOREAN_HEAD = "작성번호,등록번호,서식 코드,환자명\n"
CLEAN = HEAD + "S-1,00012345,PAIN01,홍길동\n"
READING = {"srvyDrawupNo": "S-1", "patno": "00012345", "formCd": "PAIN01", "patNm": "홍길동"}
DATED = [*HEADINGS, "sendDtm"]


def readings():
    return list(Message.objects.order_by("id").values_list("reading", flat=True))


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (CLEAN, []),
        ("\ufeffsep=;\r\nList of 2027\r\n\r\n" + CLEAN.replace(",", ";") + ";;;\r\n", []),
        (CLEAN.replace(",", "\t").encode("utf-16"), []),
        (CLEAN.encode("cp949"), ["--encoding", "cp949"]),
        ("PAT NM,Form_Cd,PATNO,SRVY_DRAWUP_NO\n홍길동, PAIN01 ,'00012345,S-1", []),
        (CLEAN.replace("00012345", '="00012345"') + HEAD, []),
        (
            as_xlsx(
                ["S-1", 12345, "PAIN01", "홍길동"], headings=HEADINGS[:4], formats={"B2": "0" * 8}
            ),
            [],
        ),
        (as_xlsx(["S-1", "00012345_x000D_", "PAIN01", "홍길동"], headings=HEADINGS[:4]), []),
        (CLEAN.replace("홍길동", "홍길동 \0\0") + "\x1a", []),
        (CLEAN.replace(HEAD, KOREAN_HEAD), []),
        (CLEAN.replace(HEAD, HEAD + KOREAN_HEAD), []),
        (KOREAN_HEAD.replace("환자명", "받는 분") + CLEAN, []),
    ],
    ids=[
        *("clean", "semicolons", "utf-16", "cp949", "other spellings", "formula", "xlsx"),
        *("carriage return", "NUL and Ctrl-Z"),
        *("Korean", "Korean below English", "Korean above English"),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_message(import_file, content, options):
    import_file(content, *options)
    assert readings() == [READING]


def test_a_korean_heading_gives_way_to_the_fields_own_name(import_file):
    output = import_file("작성번호,등록번호,서식코드,이름,patNm\nS-1,00012345,PAIN01,의사,홍길동\n")
    assert "These columns are not read: 이름." in output
    assert readings() == [READING]


@pytest.mark.parametrize("written", ["15 Jan 2030 09:30", "2030년 1월 15일 오전 9:30"])
def test_a_date_is_read_as_from_any_route(import_file, written):
    import_file(as_csv([*dispatch(1), written], headings=DATED))
    work("registration")
    assert f"{timezone.localtime(Schedule.objects.get().due_at):%F %R}" == "2030-01-15 09:30"


def test_a_merged_cell_applies_to_each_row_that_it_spans(import_file):
    def merge(book):
        book.active.merge_cells("G2:G4")
        book.active.merge_cells("F5:F6")

    rows = [[*dispatch(1), date(2099, 1, 5)], dispatch(2), dispatch(3), dispatch(4, "CANCEL")]
    import_file(as_xlsx(*rows, dispatch(5), headings=DATED, then=merge))
    assert [(each["msgType"], each.get("sendDtm")) for each in readings()] == [
        *[("SEND", "2099-01-05")] * 3,
        *[("CANCEL", None)] * 2,
    ]


def test_a_cell_that_is_merged_over_a_column_that_is_read_is_an_error(import_file):
    def merge(book):
        book.active.merge_cells("E2:F2")

    with pytest.raises(CommandError, match="Row 2: msgType is merged with the cell to its left"):
        import_file(as_xlsx(dispatch(1), then=merge))


def test_only_the_columns_that_are_read_are_stored(import_file):
    output = import_file("srvyDrawupNo,patno,formCd,mbleNo\nS-1,1,PAIN01,010-0000-1234\n")
    assert "These columns are not read: mbleNo." in output
    assert "0 patients will be messaged" in output
    assert b"1234" not in Message.objects.get().payload


def test_a_mobile_number_works_without_its_zero(import_file):
    import_file(as_xlsx(["S-1", "7", "PAIN01", "", 1000001234]))
    work("registration")
    assert Recipient.objects.get().phone == "+821000001234"


@pytest.mark.parametrize(
    ("row", "named"),
    [
        ("S-2,,PAIN01,,,,", "patno is required"),
        ("1.23E+11,2,PAIN01,,,,", "srvyDrawupNo has lost digits"),
        ("S-2,12345.0,PAIN01,,,,", "patno is written as an amount"),
        ("S-2,2,PAIN01,,,DELETE,", "msgType must be one of"),
        ("S-2,2,PAIN01,,010-0000-0002,SEND", "it has fewer cells than headings"),
        ("S-2,2,PAIN01,,010-0000-0002,SEND\r\n", "it has fewer cells than headings"),
        ("S-2,2,PAIN01,Hong,Gildong,,SEND,20270105", "it has more cells than headings"),
        ('S-2,2,PAIN01,"Hong\nS-3,3,PAIN01,Kim', "a quote is opened and never closed"),
        ('S-2,2,PAIN01,"Hong\nS-3,3,PAIN01,"Kim,,,', "patNm runs on into the next line"),
        ("S-1,2,PAIN01,,,,", "row 2 has the same survey with another patno"),
        ("S-2,2,PAIN01,,,CANCEL,\nS-2,2,PAIN01,,,,", "this CANCEL stands above its SEND in row 4"),
    ],
)
def test_one_bad_row_is_named_and_nothing_is_imported(import_file, row, named):
    with pytest.raises(CommandError, match=f"Row 3: {named}"):
        import_file(as_csv(dispatch(1), headings=DATED) + row.encode())
    assert not Message.objects.exists()


def test_a_number_that_became_a_date_is_an_error(import_file):
    with pytest.raises(CommandError, match="Row 2: srvyDrawupNo has been turned into a date"):
        import_file(as_xlsx([date(2027, 1, 2), "1", "PAIN01"]))


def test_a_choice_may_be_typed_in_full_width_letters(import_file):
    import_file(as_csv([*dispatch(1), "\uff2e"], headings=[*HEADINGS, "sendYn"]))
    assert readings()[0]["sendYn"] == "N"


def test_errors_are_capped(import_file):
    with pytest.raises(CommandError, match=r"Row 101: .*\nThere are 50 more errors"):
        import_file(HEAD + "S-1,,PAIN01,\n" * 150)


def test_the_hospitals_names_bring_its_codes_padding_and_joins(import_file, use_profile):
    use_profile(example("envelope"))
    headings = "DRAW_NO PT_NO FORM_ID HP1 HP2 HP3 SEND_DT SEND_TM SMS_YN PROC_GB ORD_SEQ".split()  # noqa: SIM905
    output = import_file(
        as_xlsx(
            ["A", 12345, "PAIN01", "010", "0000", "1234", 20990105, 930, 0, 1, 7],
            ["B", "00000002", "PAIN01", "", "", "", date(2099, 1, 5), time(9, 30), "y", "send"],
            ["", "", "", "", "", "", "", "", "", 9],
            headings=headings,
        )
    )
    first, second = readings()
    assert first == {
        "srvyDrawupNo": "A",
        "patno": "00012345",
        "formCd": "PAIN01",
        "mblNo": "010-0000-1234",
        "sendDtm": "209901050930",
        "sendYn": "N",
        "msgType": "SEND",
        "ORD_SEQ": "7",
    }
    assert (second["sendDtm"], second["sendYn"]) == ("2099-01-05 09:30:00", "Y")
    assert "zeros in front of PT_NO, which the profile puts back. Row 2." in output
    assert "1 will be skipped: the profile ignores" in output


def test_the_hospitals_layout_applies_and_ours_stays_valid(import_file, use_profile):
    use_profile(example("form"))
    import_file("seq,ptno,form,senddt\nA,1,PAIN01,27/01/05 09:30\nB,2,PAIN01,2027-01-05")
    assert [each["sendDtm"] for each in readings()] == ["2027-01-05T09:30:00", "2027-01-05"]


def test_a_group_that_no_lookup_gives_is_required(import_file, use_profile):
    use_profile(example("dataset"))
    with pytest.raises(CommandError, match="Row 2: deptCd is required"):
        import_file(CLEAN)


def test_two_columns_for_one_field_are_refused(import_file, use_profile):
    use_profile(example("form"))
    with pytest.raises(CommandError, match="two columns give ptno"):
        import_file("seq,ptno,patno,form\nA,1,2,PAIN01")


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        (as_csv([*dispatch(1), "2090-01-05"], headings=DATED), "a date over a year from now"),
        (as_csv([*dispatch(1), "9999-12-31"], headings=DATED), "a date that means never"),
        (as_csv(dispatch(1, form="PAIN99")), "a form that is not registered: PAIN99."),
        (as_csv(dispatch(1, "CANCEL")), "closes a survey that we do not have"),
        (as_csv(["KNOWN", "00012345", "PAIN01", "김철수"]), "differs in patNm"),
        (
            as_csv([*dispatch(1), "soon"], headings=[*HEADINGS, "birthDt"]),
            "birthDt that cannot be read for sure, and will be imported without it. Row 2.",
        ),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_it_warns(import_file, content, warning):
    send(srvyDrawupNo="KNOWN")
    work()
    assert warning in import_file(content, "--dry-run")


def test_a_dry_run_of_a_clean_file_warns_of_nothing_and_stores_nothing(import_file):
    assert "Warning" not in import_file(as_csv(dispatch(1)), "--dry-run")
    assert not Message.objects.exists()
    assert not AuditEntry.objects.exists()
