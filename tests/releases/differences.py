"""Comparing what today's code reads from a release's data with what the release read."""

from copy import deepcopy

from testbed.stack import READ_KEY
from tests.releases import reading

# By the last format that lacked them.
PERMISSIONS_ADDED = {
    1: {
        "Viewer": "view_followup",
        "Operator": "delete_group export_responses follow_up help_to_answer record_decline "
        "view_followup",
    },
    2: {
        "Viewer": "view_plan",
        "Clinician": "read_record record_death view_plan",
        "Operator": "add_plan change_patient change_plan read_record record_death view_plan",
    },
}
# By format. Each of these has a test of the value that it has today.
CHANGED_ON_PURPOSE = {
    1: (
        # The alert that waited was handed over, and the outbox no longer has a topic for alerts.
        "/counts/outbox/RECEIVED",
        "/exports/outboxentry/35 ",
        "/rows/inbox.Message/61/",
        "/rows/inbox.Tally",
    ),
    2: (
        # The survey NEVER, which was stored for the year 9000.
        "/rows/survey.Schedule/14/due_at",
        "/rows/survey.Task/14/expires_at",
        "/statuses/NEVER/expiresAt",
        "/statuses/NEVER/nextNoticeAt",
        # The roles were given the permissions of PERMISSIONS_ADDED.
        *(f"/rows/inbox.Role/{row}/given" for row in range(3)),
        # It was answered as if there had never been a response.
        "/routes/surveys/ANSWERS-WIPED/response/",
        # The outcome is stored as a code, and a draft's line breaks as LF.
        "/rows/survey.FollowUp/0/closing/outcome",
        "/rows/survey.Draft/0/content/q5",
        # Uptake is counted afresh, with the stage "due".
        "/rows/survey.UptakeShare",
        "/rows/survey.UptakeTotal",
        # The alerts that waited were handed over, and the outbox no longer has topics for alerts.
        "/counts/outbox/COMPLETED",
        "/counts/outbox/RECEIVED",
        *(f"/exports/outboxentry/{line} " for line in (32, 36, 39, 43, 83, 84, 85)),
        *(f"/rows/inbox.Message/{row}/" for row in (122, 129, 130)),
        "/rows/inbox.Tally",
    ),
}


def assert_it_reads_the_same(release, but_for_tables=()):
    now = reading.everything(release.format_number, READ_KEY)
    then = deepcopy(release.read)
    _add_later_permissions(then, release)
    _key_recipes_by_column(then)
    for table in but_for_tables:
        del then["rows"][table]
    on_purpose = CHANGED_ON_PURPOSE[release.format_number]
    unexplained = [each for each in differences(now, then) if not each.startswith(on_purpose)]
    assert not unexplained, "\n".join(unexplained)


def differences(now, then, where=""):
    """A line for each value of `then` that `now` lacks. Whatever was added is no difference."""
    if isinstance(now, dict) and isinstance(then, dict):
        for name, value in then.items():
            yield from differences(now.get(name, "(missing)"), value, f"{where}/{name}")
    elif isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        for position, pair in enumerate(zip(now, then, strict=True)):
            yield from differences(*pair, f"{where}/{position}")
    elif now != then:
        yield f"{where} was {then!r}, and is {now!r}"


def _add_later_permissions(read, release):
    for format_number, added in PERMISSIONS_ADDED.items():
        if release.format_number <= format_number:
            for role, permissions in added.items():
                if held := read["people"].get(role):  # format 1 has no Clinician
                    held["may"] = sorted([*held["may"], *permissions.split()])


def _key_recipes_by_column(read):
    """Format 2 keyed each recipe by its English."""
    for row in (row for rows in read["rows"].values() for row in rows if row.get("phrases")):
        by_english = row["phrases"]
        texts = {column: text for column, text in row.items() if isinstance(text, str)}
        texts.pop("reason", None)  # the hospital's words have no recipe, but may equal the cause
        by_column = {name: by_english[text] for name, text in texts.items() if text in by_english}
        row["phrases"] = by_column or None
        for call in row.get("calls", []):
            if call["result"] in by_english:
                call["recipe"] = by_english[call["result"]]
