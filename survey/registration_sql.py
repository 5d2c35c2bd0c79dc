"""The statements of a first SEND, which is most of what a hospital posts."""

# Gives a row if the survey is registered.
IS_REGISTERED = "SELECT 1 FROM survey_assignment WHERE subject = %(subject)s"

# Stores a survey with its account, recipient, schedule and task, if its form is distributed to
# its group. A second subject of the same new patient waits for the first's account. Writing to a
# known account locks it, which takes turns with erasure and retention, and restores a wiped number.
STORE = """
WITH distribution AS (
    SELECT form_id, group_id FROM survey_distribution
    WHERE form_id = (SELECT id FROM survey_form WHERE code = %(form_code)s)
      AND group_id = (SELECT id FROM survey_group WHERE code = %(group_code)s)
), account AS (
    INSERT INTO survey_guestaccount AS known (patient_key, patient_number)
    SELECT %(patient_key)s, %(patient_number)s FROM distribution
    ON CONFLICT (patient_key) DO UPDATE
    SET patient_number = coalesce(known.patient_number, excluded.patient_number)
    RETURNING id
), recipient AS (
    INSERT INTO survey_recipient (account_id, name, phone)
    SELECT id, %(name)s, %(phone)s FROM account
    RETURNING id
), survey AS (
    INSERT INTO survey_assignment (
        subject, number, newest_reference, echoes, recipient_id, form_id, group_id,
        valid_for, consents, trace_context
    )
    SELECT %(subject)s, %(number)s, %(dispatch_id)s, %(echoes)s, recipient.id, form_id, group_id,
           %(valid_for)s, %(consents)s, %(trace_context)s
    FROM recipient, distribution
    RETURNING id
), schedule AS (
    INSERT INTO survey_schedule (assignment_id, timing, opens_at, unread_time, due_at, was_declined)
    SELECT id, %(timing)s, %(opens_at)s, %(unread_time)s, %(due_at)s, %(was_declined)s FROM survey
)
INSERT INTO survey_task (assignment_id, status, expires_at)
SELECT id, 'OPEN', %(expires_at)s FROM survey
RETURNING assignment_id
"""
