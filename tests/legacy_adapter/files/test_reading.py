"""What a file's rows are read as, and what is said of them before they go in."""

from datetime import date, datetime, time

import pytest
from django.core.management import CommandError

from inbox.models import AuditEntry, Message
from survey.models import Recipient
from tests.support.driving import send, work
from tests.support.files import HEADINGS, as_csv, as_xlsx, dispatch
from tests.support.profiles import example

HEAD = "srvyDrawupNo,patno,formCd,patNm\n"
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
    ],
    ids=["clean", "semicolons", "utf-16", "cp949", "other spellings", "formula", "xlsx"],
)
def test_a_file_as_people_save_it_gives_the_same_message(import_file, content, options):
    assert "Warning: 1 row may have lost" not in import_file(content, *options)
    assert readings() == [READING]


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
        ("S-2,,PAIN01", "patno is required"),
        ("1.23E+11,2,PAIN01", "srvyDrawupNo has lost digits"),
        ("S-2,12345.0,PAIN01", "patno is written as an amount"),
        ("S-2,2,PAIN01,,,DELETE", "msgType must be one of"),
        ("S-2,2,PAIN01,,,,01/02/2027", "sendDtm is no date"),
        ("S-2,2,PAIN01,Hong,Gildong,,SEND,20270105", "it has more cells than headings"),
        ('S-2,2,PAIN01,"Hong\nS-3,3,PAIN01,Kim', "a quote is opened and never closed"),
        ('S-2,2,PAIN01,"Hong\nS-3,3,PAIN01,"Kim', "patNm runs on into the next line"),
        ("S-1,2,PAIN01", "row 2 has the same survey with another patno"),
        ("S-2,2,PAIN01,,,CANCEL\nS-2,2,PAIN01", "this CANCEL stands above its SEND in row 4"),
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
        import_file(HEAD + "S-1,,PAIN01\n" * 150)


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
        (
            as_xlsx([*dispatch(1), datetime(2020, 1, 5, 9)], headings=DATED),  # noqa: DTZ001
            "an old date, back to 2020-01-05. That patient will be messaged now. Row 2.",
        ),
        (as_csv(dispatch(1, form="PAIN99")), "a form that is not registered: PAIN99."),
        (as_csv(dispatch(1), ["S-2", "777", "PAIN01"]), "shorter than others in the file. Row 3."),
        (as_xlsx(["S-2", 777, "PAIN01"]), "is a number in the spreadsheet"),
        (as_csv(["S-2", "12345", "PAIN01"]), "known to us only with zeros in front"),
        (as_csv(dispatch(1, "CANCEL")), "closes a survey that we do not have"),
        (as_csv(["KNOWN", "7", "PAIN01"]), "registered with another patient or form"),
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
