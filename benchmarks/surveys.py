"""The export, the uptake screen and the record, on many surveys, in the product's own process."""

import json
import time
from pathlib import Path

from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, transaction

from inbox.crypto.fields import Sealed
from survey.catalogue.versions import import_questionnaire
from survey.models import Assignment, Form, Group, GuestAccount, Recipient, UptakeChange
from survey.reporting.uptake import counting

FILLED = [GuestAccount, Recipient, Assignment]
GROUPS, QUESTIONS = 5, 30
OPTIONS = [{"valueCoding": {"code": f"LA{n}", "display": f"Option {n}"}} for n in range(4)]
ITEMS = [
    {"linkId": f"q{n}", "type": "choice", "text": f"Question {n}", "answerOption": OPTIONS}
    for n in range(QUESTIONS)
]
CONTENT = {
    "answers": {f"q{n}": [OPTIONS[n % 4]] for n in range(QUESTIONS)},
    "consents": [{"code": "CARE", "title": "Care", "text": "A consent.", "agreed": True}],
    "urgent": False,
    "score": 45,
}

# Spread over a year, the forms and the groups. Each has a delivered notice, and of every ten so
# many are answered, from a minute to two weeks later.
FILL = """
INSERT INTO survey_guestaccount (id, patient_key, patient_number)
SELECT n, md5('patient' || n), %(text)s FROM generate_series(1, %(count)s) AS n;
INSERT INTO survey_recipient (id, account_id, name, phone)
SELECT id, id, %(text)s, %(text)s FROM survey_guestaccount;
INSERT INTO survey_assignment (
    id, subject, number, newest_reference, recipient_id, form_id, group_id, valid_for, consents,
    trace_context, registered_at
)
SELECT id, md5(id::text), %(text)s, %(text)s, id, 1 + floor(random() * %(forms)s),
       1 + floor(random() * %(groups)s), '14 days', '[]', '',
       now() - interval '365 days' * (1 - id::float / %(count)s)
FROM survey_recipient;
INSERT INTO survey_task (assignment_id, status, expires_at)
SELECT id, CASE WHEN mod(id, 10) < %(answered)s THEN 'ANSWERED' ELSE 'OPEN' END,
       registered_at + valid_for
FROM survey_assignment;
INSERT INTO survey_notice (
    id, assignment_id, state, note, token_key, expires_at, refusals, accepted_at, receipt
)
SELECT gen_random_uuid(), id, 'DELIVERED', '', subject, registered_at, 0, registered_at, ''
FROM survey_assignment;
INSERT INTO survey_response (assignment_id, questionnaire_id, content, submitted_at)
SELECT id, form_id, CASE WHEN %(with_answers)s THEN %(content)s::bytea END,
       registered_at + interval '1 minute' * power(20160, random())
FROM survey_assignment WHERE mod(id, 10) < %(answered)s
"""


def fill(count: int, forms: int, answered: int, with_answers: bool) -> None:
    questionnaire = json.dumps({"resourceType": "Questionnaire", "item": ITEMS}).encode()
    Group.objects.bulk_create(Group(code=f"G{n}") for n in range(GROUPS))
    for n in range(forms):
        import_questionnaire(Form.objects.create(code=f"F{n}", title="A form"), questionnaire)
    values = {"count": count, "forms": forms, "groups": GROUPS, "answered": answered}
    sealed = {"text": Sealed.seal("00012345"), "content": Sealed.seal(CONTENT)}
    with connection.cursor() as cursor:
        cursor.execute("SET enable_seqscan = on")
        cursor.execute(FILL, {**values, **sealed, "with_answers": with_answers})
        cursor.execute("VACUUM ANALYZE")


def add_a_years_record() -> None:
    """Add the demo's plans and patients. The ids that `fill` gave out are skipped first."""
    from standalone import sample_plans  # the benchmark also runs releases that have none

    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), FILLED):
            cursor.execute(statement)
    with transaction.atomic():
        sample_plans.load()


def count_uptake() -> None:
    """Count the uptake, and print the seconds that it took."""
    started = time.perf_counter()
    while UptakeChange.objects.exists():
        counting.catch_up()
    print(time.perf_counter() - started)


def export(file: str) -> None:
    """Export, and print the seconds and the most memory that the process has held."""
    started = time.perf_counter()
    call_command("export_responses", "F0", file, reason="The benchmark")
    # Not getrusage, whose peak includes the parent's.
    megabytes = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024
    print(json.dumps({"s": time.perf_counter() - started, "MB": megabytes}))
