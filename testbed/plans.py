"""Patients on a plan, for the drill and the soak: what the hospital sends, and the verdict."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

from testbed import phones
from testbed.judge import Json
from testbed.stack import Stack
from testbed.wire import Message

CODE = "DRILL-PLAN"
# Two time points are due at the event. At that moment, the chore must also make `weekly@2w`.
TABLE = f"""\
planCd,timepoint,formCd,after,validDays,every,until
{CODE},before,PAIN01,-10d,1,,
{CODE},first,PAIN01,0d,5,,
{CODE},weekly,PAIN01,0d,5,1w,9w
"""
POSTPONED = timedelta(days=20)
# By time point: the state, and how many notices the provider has accepted.
RUNNING = {
    "before": ("MISSED", 0),
    "first": ("OPEN", 1),
    "weekly@0w": ("OPEN", 1),
    "weekly@1w": ("OPEN", 0),
    "weekly@2w": ("OPEN", 0),
}
CANCELLED = dict.fromkeys(("before", "first", "weekly@0w"), ("CANCELLED", 0))
STORIES = {  # the results that the hospital must get, and how the time points must end
    "stays": (["REGISTERED"], RUNNING),
    "is moved": (["REGISTERED", "RESENT"], RUNNING),
    "is cancelled": (["REGISTERED", "CANCELLED"], CANCELLED),
}
BEHIND = "SELECT 1 FROM survey_enrolment WHERE update_at < now() + '1 hour' LIMIT 1"


def load(stack: Stack) -> None:
    file = stack.folder / "plans.csv"
    file.write_text(TABLE)
    stack.command("import_plans", str(file))


def write(survey: Message, story: str, event_at: datetime) -> list[Message]:
    """Write one order's messages. `survey` has its number, its patient and its survey code."""
    soon, later = ({"eventDtm": each.isoformat()} for each in (event_at, event_at + POSTPONED))
    steps = {
        "stays": [soon],
        "is moved": [later, soon],
        "is cancelled": [later, {"msgType": "CANCEL"}],
    }
    number = survey["srvyDrawupNo"]
    return [
        survey | {"formCd": CODE, "msgType": "SEND", "msgId": f"{number}-{place}"} | step
        for place, step in enumerate(steps[story])
    ]


def read_statuses(stack: Stack, messages: Sequence[Json]) -> dict[str, Json]:
    """Ask the hospital's own status route about each order."""
    numbers = {message["srvyDrawupNo"] for message in messages}
    return {number: stack.http.get(f"/api/legacy/surveys/{number}").json() for number in numbers}


def breaches(
    acknowledged: Sequence[Json],
    statuses: Mapping[str, Json],
    deliveries: Sequence[Json],
    notices: Sequence[Json],
) -> Counter[str]:
    """Count the time points, notices and results that were lost, doubled or reordered."""
    codes, by_number = defaultdict(list), defaultdict(list)
    for result in {each["resultId"]: each for each in deliveries}.values():
        codes[result["srvyDrawupNo"]].append(result["resultCd"])
    for message in acknowledged:
        by_number[message["srvyDrawupNo"]].append(message)
    on_phones = Counter(phones.of_notice(notice) for notice in notices)

    found = Counter[str]()
    for number, messages in by_number.items():
        due_codes, due_points = STORIES[_story_of(messages)]
        due = _count_all(due_codes, due_points, sum(count for _, count in due_points.values()))
        points = statuses[number].get("timepoints", [])
        seen = Counter(codes[number])
        seen["on the phone"] = on_phones[phones.of_message(messages[0])]
        for point in points:
            seen[f"{point['timepoint']} {point['state']}"] += 1
            seen[f"{point['timepoint']} notice"] += sum(
                bool(x["acceptedAt"]) for x in point["notices"]
            )
        found["lost"] += (due - seen).total()
        found["doubled"] += (seen - due).total()
        found["reordered"] += due == +seen and codes[number] != due_codes
    return found


def _story_of(messages: Sequence[Json]) -> str:
    if len(messages) == 1:
        return "stays"
    return "is cancelled" if messages[-1]["msgType"] == "CANCEL" else "is moved"


def _count_all(
    codes: list[str], points: Mapping[str, tuple[str, int]], notices: int
) -> Counter[str]:
    due = Counter(codes)
    due["on the phone"] = notices
    for name, (state, count) in points.items():
        due[f"{name} {state}"], due[f"{name} notice"] = 1, count
    return +due
