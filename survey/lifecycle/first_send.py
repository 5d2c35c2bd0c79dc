"""The statements of a first SEND, which is most of what a hospital posts."""

# Gives a row if the survey is registered.
IS_REGISTERED = "SELECT 1 FROM survey_assignment WHERE subject = %(subject)s"

# Stores a survey with its recipient, schedule and task, if its form is distributed to its group.
STORE = """
WITH distribution AS (
    SELECT form_id, group_id FROM survey_distribution
    WHERE form_id = (SELECT id FROM survey_form WHERE code = %(form_code)s)
      AND group_id = (SELECT id FROM survey_group WHERE code = %(group_code)s)
), recipient AS (
    INSERT INTO survey_recipient (account_id, name, phone)
    SELECT %(account)s, %(name)s, %(phone)s FROM distribution
    RETURNING id
), survey AS (
    INSERT INTO survey_assignment (
        subject, number, newest_reference, echoes, recipient_id, form_id, group_id,
        survey_code, valid_for, consents, trace_context
    )
    SELECT %(subject)s, %(number)s, %(dispatch_id)s, %(echoes)s, recipient.id, form_id, group_id,
           %(survey_code)s, %(valid_for)s, %(consents)s, %(trace_context)s
    FROM recipient, distribution
    RETURNING id
), schedule AS (
    INSERT INTO survey_schedule (
        assignment_id, timing, opens_at, unread_time, set_aside_time, due_at,
        wants_notice, was_declined, was_wrong_number
    )
    SELECT id, %(timing)s, %(opens_at)s, %(unread_time)s, %(set_aside_time)s, %(due_at)s,
           %(wants_notice)s, %(was_declined)s, %(was_wrong_number)s
    FROM survey
)
INSERT INTO survey_task (assignment_id, status, expires_at, closed_at)
SELECT id, %(status)s::text, %(expires_at)s, CASE WHEN %(status)s <> 'OPEN' THEN now() END
FROM survey
RETURNING assignment_id
"""
