"""Whatever may message the wrong person, or at the wrong time, stops the import."""

from datetime import timedelta

import pytest
from django.core.management import CommandError
from django.utils import timezone
from openpyxl.styles import Font

from inbox.access import audit
from inbox.models import AuditEntry, Message
from survey.models import Notice, Schedule, hashes
from survey.patients import declines
from tests.support.driving import NAME, PATIENT, PHONE, notify, send, work, work_to_the_end
from tests.support.files import HEADINGS, IMPORT, as_csv, as_xlsx, dispatch, parts_in, upload

DATED = [*HEADINGS, "sendDtm"]
OURS = {"srvyDrawupNo": "S-1", "patno": PATIENT, "formCd": "PAIN01", "patNm": NAME, "mblNo": PHONE}


def dated(*dates, saved_as=as_csv, heading="sendDtm"):
    rows = ([*dispatch(number), each] for number, each in enumerate(dates, start=1))
    return saved_as(*rows, headings=[*HEADINGS, heading])


def one_row(**changes):
    return as_csv((OURS | changes).values(), headings=OURS | changes)


def filter_out(book):
    book.active.auto_filter.ref = "A1:F4"
    for line in (3, 4):
        book.active.row_dimensions[line].hidden = True


def strike(book):
    book.active["D2"].font = Font(strike=True)


def merge_phones(book):
    book.active.merge_cells("E2:E3")


def stored():
    return Message.objects.filter(topic="registration").count()


FILTERED = as_xlsx(dispatch(1), dispatch(2), dispatch(3), then=filter_out)


@pytest.mark.parametrize(
    ("content", "doubt"),
    [
        (FILTERED, "2 rows are hidden or filtered out.* Rows 3, 4."),
        (as_xlsx(dispatch(1), dispatch(2), then=strike), "struck through.* Row 2."),
        (as_csv(dispatch(1), ["S-2", "777", "PAIN01"]), "shorter than others in the file. Row 3."),
        (as_xlsx(["S-2", 777, "PAIN01"]), "is a number in the spreadsheet"),
        (as_xlsx(dispatch(1), dispatch(2), then=merge_phones), "shares a merged mblNo.* Row 3."),
        (as_csv(["042", "7", "PAIN01"], ["42", "7", "PAIN01"]), "fewer zeros in front. Rows 2, 3."),
        (dated("2020-01-05"), "an old date, back to 2020-01-05"),
        (dated("03/01/2090"), "sendDtm could have its day or its month first"),
        (dated("2090-02-30"), "sendDtm names a day that is not in the calendar"),
        (dated("#N/A", saved_as=as_xlsx), "sendDtm holds a spreadsheet's error"),
        (dated(69000, saved_as=as_xlsx), "sendDtm is a spreadsheet's count of days"),
        (dated("2090-01-15", "2090-01-15")[:-3], "may be cut short.* Row 3."),
        (dated("x", "2090-01-15").replace(b",x", b""), "ends before the column sendDtm.* Row 2."),
        (dated("09:30", heading="sendTime"), "The column sendTime is not read"),
        (dated("N", heading="문자 발송"), "The column 문자 발송 is not read"),
        (dated("2090-01-15", heading="when"), "The column when is not read"),
        (dated("y", "N", heading="sms"), "The column sms is not read"),
        (one_row(action="cancel"), "The column action is not read"),
        (
            as_csv([*dispatch(1), "2090-01-15"], dispatch(1), headings=DATED),
            "another sendDtm than a later row.* Row 2.",
        ),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_doubt_stops_the_import_unless_it_is_forced(import_file, content, doubt):
    with pytest.raises(CommandError, match=f"Doubt: .*{doubt}") as stop:
        import_file(content)
    assert (stored(), stop.value.returncode) == (0, 1)
    assert "give --force" in str(stop.value)
    assert "Doubt: " in import_file(content, "--force")
    assert stored()
    assert AuditEntry.objects.get().note == "In spite of doubts about the file"


def test_every_doubt_is_named_at_once_in_a_dry_run_too(import_file):
    with pytest.raises(CommandError) as stop:
        import_file(dated("2020-01-05", "soon"), "--dry-run")
    assert str(stop.value).count("Doubt: ") == 2


def test_force_does_not_import_a_file_with_an_error(import_file):
    with pytest.raises(CommandError, match="has errors"):
        import_file(one_row(patno=""), "--force")


def test_what_misdirects_no_notice_is_no_doubt(import_file):
    assert "1 row was imported" in import_file(dated("2020-01-05"), "--no-notice")
    assert "1 row was imported" in import_file(dated("1970-03-05", "1980-01-01", heading="born"))


@pytest.mark.parametrize("content", [dated("03/01/2090"), dated("#N/A", saved_as=as_xlsx)])
def test_a_forced_row_whose_date_cannot_be_read_is_registered_and_held(import_file, content):
    assert "0 patients will be messaged" in import_file(content, "--force")
    notify()
    assert (Schedule.objects.get().awaits_time, Notice.objects.count()) == (True, 0)


@pytest.mark.parametrize(
    ("number", "sign"),
    [("80001", "have 8 digits"), ("0080001", "have 8 digits"), ("12345", "more zeros in front")],
)
def test_a_number_is_compared_with_those_that_we_hold(import_file, number, sign):
    send()
    work()
    with pytest.raises(CommandError, match=f"lost leading zeros.*{sign}"):
        import_file(one_row(srvyDrawupNo="S-2", patno=number))


def test_a_numeric_cell_as_long_as_our_numbers_is_no_doubt(import_file):
    send()
    work()
    assert "1 row was imported" in import_file(as_xlsx(["S-2", 12345678, "PAIN01"]))


@pytest.mark.parametrize("meanwhile", [lambda: None, work], ids=["waiting", "registered"])
@pytest.mark.parametrize(
    "change",
    [
        {"mblNo": "010-0000-5555"},
        {"sendDtm": "2090-02-01"},
        {"sendDtm": "2020-01-01"},
        {"sendYn": "N"},
        {"patno": "00099999"},
        {"formCd": "QOL02"},
    ],
    ids=str,
)
def test_a_row_that_differs_from_an_open_survey_says_in_what(import_file, meanwhile, change):
    send(sendDtm="2090-01-15")
    meanwhile()
    assert "Warning" not in import_file(one_row(sendDtm="15 Jan 2090", mblNo="+821000001234"))
    with pytest.raises(CommandError, match=f"1 row differs in {next(iter(change))} from"):
        import_file(one_row(**change))


def test_a_date_that_has_passed_for_both_sides_is_no_difference(import_file):
    yesterday = str(timezone.localdate() - timedelta(1))
    send(sendDtm=yesterday)
    notify()
    assert "differs" not in import_file(one_row(sendDtm=yesterday))


def test_a_difference_from_a_closed_survey_is_only_a_warning(import_file):
    send()
    send(msgType="CANCEL")
    work()
    assert "Warning: 1 row differs in mblNo" in import_file(one_row(mblNo="010-0000-5555"))


def test_a_send_that_an_operator_dismissed_is_a_doubt(import_file):
    dead = send(formCd="PAIN99")
    work_to_the_end()
    Message.objects.filter(id=dead).update(dismissed_at=timezone.now())
    with pytest.raises(CommandError, match="an operator has dismissed"):
        import_file(one_row())


@pytest.mark.parametrize("scope", declines.Scope)
def test_a_patient_who_has_declined_is_left_out_of_the_count(import_file, scope):
    her = declines.Addressee(hashes.patient(PATIENT), subject=hashes.subject("S-1"))
    declines.record(scope, her, audit.Actor("staff", "desk"))
    output = import_file(one_row())
    assert "a patient who has declined, and who will not be messaged. Row 2." in output
    assert "0 patients will be messaged" in output


@pytest.mark.parametrize(
    ("language", "doubt", "question"),
    [
        ("en", "2 rows are hidden", "I have checked each doubt"),
        ("ko", "2개 행이 숨겨져 있거나", "의심 사항을 모두 확인했습니다"),
    ],
)
def test_the_screen_asks_and_imports_only_with_the_answer(
    simulator, operator, language, doubt, question
):
    preview = operator.post(IMPORT, upload(FILTERED), headers={"Accept-Language": language})
    assert doubt in preview.text
    assert question in preview.text
    assert "nobody has confirmed them" in operator.post(IMPORT, parts_in(preview)).text
    assert stored() == 0
    operator.post(IMPORT, parts_in(preview) | {"force": "on"})
    assert stored() == 3
