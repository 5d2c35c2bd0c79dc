"""However often a file is imported, nobody is registered or messaged twice."""

import pytest
from django.core.management import CommandError
from django.db import OperationalError

from inbox import intake
from inbox.access import audit
from inbox.models import AuditEntry, IdempotencyKey, Message
from legacy_adapter.repairs.files import importing
from legacy_adapter.repairs.files.plan import make_plan
from survey.models import Assignment, Notice, Task
from tests.support.driving import notify, send, work, work_to_the_end
from tests.support.files import HEADINGS, as_csv, as_xlsx, dispatch
from tests.support.racing import on_another_connection, uncommitted, wait_until_blocked

ACTOR = audit.Actor("tester", "here")
TWO = as_csv(dispatch(1), dispatch(2))


def hospital_sends(number, kind="SEND"):
    return send(**dict(zip(HEADINGS, dispatch(number, kind), strict=True)))


def stored():
    return Message.objects.filter(topic="registration").count()


def run(plan):
    counts = importing.Counts()
    list(importing.run(importing.split_into_parts(plan, []), ACTOR, counts))
    return counts


def test_as_many_patients_are_messaged_as_it_said(import_file):
    hospital_sends(6)
    notify()
    output = import_file(
        as_csv(
            dispatch(1),
            ["OTHER", *dispatch(1)[1:]],
            dispatch(1),
            [*dispatch(2), "N"],
            ["S-3", "00000003", "PAIN01", "", "02-123-4567"],
            dispatch(4),
            dispatch(4, "CANCEL"),
            dispatch(5, form="PAIN99"),
            dispatch(6),
            headings=[*HEADINGS, "sendYn"],
        )
    )
    notify()
    assert "1 patient will be messaged, with 2 notices." in output
    assert sorted(each.assignment.number for each in Notice.objects.all()) == [
        "OTHER",
        "S-1",
        "S-6",
    ]


def test_no_notice_registers_and_messages_nobody(import_file):
    assert "0 patients will be messaged" in import_file(TWO, "--no-notice")
    notify()
    assert (Assignment.objects.count(), Notice.objects.count()) == (2, 0)


@pytest.mark.parametrize("meanwhile", [lambda: None, notify], ids=["workers stopped", "running"])
@pytest.mark.parametrize("options", [[], ["--no-notice"]])
def test_a_file_saved_sorted_and_extended_adds_only_its_new_rows(import_file, meanwhile, options):
    import_file(TWO, *options)
    meanwhile()
    IdempotencyKey.objects.all().delete()  # as after 90 days
    output = import_file(as_xlsx(dispatch(3), dispatch(2), dispatch(1)))
    assert "2 will be skipped: the survey is registered already" in output
    assert stored() == 3


def test_a_survey_number_that_lost_its_zeros_is_no_second_survey(import_file):
    import_file(as_csv(["0042", "7", "PAIN01"]))
    with pytest.raises(CommandError, match="Row 2: srvyDrawupNo is known with other zeros"):
        import_file(as_xlsx([42, 7, "PAIN01"]))


@pytest.mark.parametrize("meanwhile", [lambda: None, work], ids=["workers stopped", "running"])
def test_a_cancelled_survey_stays_cancelled_in_any_order(import_file, meanwhile):
    import_file(as_csv(dispatch(1), dispatch(1, "CANCEL")))
    meanwhile()
    import_file(as_csv(dispatch(1, "CANCEL"), dispatch(1)))
    import_file(as_csv(dispatch(1), dispatch(1, "CANCEL")))
    notify()
    assert (stored(), Task.objects.get().status, Notice.objects.count()) == (2, "CANCELLED", 0)


@pytest.mark.parametrize("meanwhile", [lambda: None, work], ids=["workers stopped", "running"])
def test_an_old_file_does_not_cancel_what_the_hospital_reopened(import_file, meanwhile):
    content = as_csv(dispatch(1), dispatch(1, "CANCEL"))
    import_file(content)
    hospital_sends(1)
    meanwhile()
    assert "0 rows were imported" in import_file(content)
    work()
    assert Task.objects.get().status == "OPEN"


def test_a_survey_that_the_file_sends_again_after_cancelling_is_open(import_file):
    import_file(as_csv(dispatch(1), dispatch(1, "CANCEL"), dispatch(1)))
    notify()
    assert (Task.objects.get().status, Notice.objects.count()) == ("OPEN", 1)


def test_a_lost_send_is_left_out_if_its_cancel_did_arrive(import_file):
    hospital_sends(1, "CANCEL")
    work_to_the_end()
    assert "came without a SEND" in import_file(as_csv(dispatch(1)))
    assert stored() == 1


@pytest.mark.parametrize("fault", [{"formCd": "PAIN99"}, {"srvyNo": "UNCONFIGURED"}])
def test_a_corrected_row_goes_in_after_its_first_import_died(import_file, fault):
    row = dict(zip(HEADINGS, dispatch(1), strict=True))
    import_file(as_csv((row | fault).values(), headings=row | fault))
    work_to_the_end()
    assert "has failed before" in import_file(as_csv(dispatch(1)))
    notify()
    assert Notice.objects.count() == 1


def test_what_the_hospital_sends_after_the_preview_is_skipped(simulator):
    plan = make_plan(TWO)
    hospital_sends(1)
    assert run(plan) == importing.Counts(imported=1, skipped=1)


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("rival", [lambda: run(make_plan(TWO)), lambda: hospital_sends(1)])
def test_an_import_waits_for_a_rival_that_is_about_to_commit(simulator, rival):
    plan = make_plan(TWO)
    with uncommitted(rival):
        late = on_another_connection(lambda: run(plan))
        wait_until_blocked()
    assert late.result().skipped
    assert stored() == 2


def test_an_import_that_broke_off_says_so_and_can_be_finished(import_file, monkeypatch):
    def accept_once(offers):
        if stored():
            raise OperationalError
        return accept_all(offers)

    accept_all = intake.accept_all
    content = as_csv(dispatch(1), dispatch(2), dispatch(1, "CANCEL"))
    with monkeypatch.context() as patch:
        patch.setattr(importing, "SURVEYS_PER_PART", 1)
        patch.setattr(intake, "accept_all", accept_once)
        with pytest.raises(CommandError, match=r"broke off. The database is away. At least 2 row"):
            import_file(content)
    assert "1 row was imported" in import_file(content)
    notify()
    assert Notice.objects.get().assignment.number == "S-2"


def test_with_the_inbox_off_a_lone_row_is_handled_at_once(import_file, configure):
    configure(INBOX_ENABLED=False)
    with pytest.raises(CommandError, match=r"broke off\. Form PAIN99 is not registered"):
        import_file(as_csv(dispatch(1, form="PAIN99")))
    assert "1 row was imported" in import_file(as_csv(dispatch(1)))
    assert (stored(), Assignment.objects.count()) == (0, 1)


def test_the_audit_log_names_the_rows_and_no_patient(import_file):
    import_file(TWO)
    ids = sorted(Message.objects.values_list("id", flat=True))
    entry = AuditEntry.objects.get()
    assert (entry.action, entry.detail) == ("import dispatches", audit.describe_rows(ids))
