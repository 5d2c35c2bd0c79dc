"""Where a profile would believe the hospital, or be believed by it, without cause.

Some hospitals leave no choice. Such a profile loads only with a line that says that it means it,
and each fault here names that line.
"""

from collections.abc import Iterator

from legacy_adapter.profile.calls import Results
from legacy_adapter.profile.definition import Profile
from legacy_adapter.profile.templates import Variables

TRUST = "add this line under [results]: answer.trust_any_reply = true"


def of_intake(profile: Profile) -> Iterator[str]:
    is_one_of_several = len(profile.own_routes) > 1
    for place, route in enumerate(profile.own_routes, start=1):
        answers = route.answer
        if answers and answers.words_outage_as_refusal and not answers.unavailable_as_refused:
            key = f"intake (route {place})" if is_one_of_several else "intake"
            yield (
                f"{key}.answer.unavailable: it looks exactly like refused, so the hospital may not "
                "send the request again. Give it a status, code or body of its own. If the "
                "hospital has only one way to hear no, add this line under [intake.answer]: "
                "unavailable_as_refused = true"
            )


def of_lookups(profile: Profile) -> Iterator[str]:
    """Only the consents' list may find nothing, which an answer that reports an error does too."""
    lookup = profile.lookups.consents
    if lookup and lookup.rows and not (lookup.answer.says_yes or lookup.answer.trust_any_reply):
        yield (
            "lookups.consents.answer.code: it is missing, so an error under HTTP 200 would be read "
            "as a survey without consents. Give the path of the hospital's yes, and answer.codes. "
            "If its status is all that it says, add this line under [lookups.consents]: "
            "answer.trust_any_reply = true"
        )


def of_results(call: Results, answered: Variables) -> Iterator[str]:
    """`answered` has the values of an ANSWERED."""
    if not call.answer.trust_any_reply:
        yield from _of_believing(call)
    if not call.without_urgent and not _tells_urgency(call, answered):
        yield (
            "results: an urgent answer would look like any other. Use {{ urgent }} in the body. "
            "If the hospital has no place for it, an operator is told of each urgent answer once "
            "you add this line under [results]: without_urgent = true"
        )


def _of_believing(call: Results) -> Iterator[str]:
    replies = call.answer
    if not replies.says_yes:
        yield (
            "results.answer.code: it is missing, so any HTTP 2xx would count as delivered, even "
            "one whose body says no. Give the path of the hospital's yes, and answer.codes. If "
            f"its status is all that it says, {TRUST}"
        )
    for theirs, verdict in replies.codes.items():
        names_soap_answer = replies.format == "xml" and theirs.upper().endswith("RESPONSE")
        if verdict == "success" and names_soap_answer:
            yield (
                f'results.answer.codes: "{theirs}" would count an answer as delivered whatever it '
                "says, even <return>false</return>. Let answer.code find the hospital's yes, as "
                f"the SOAP recipe of docs/profiles.md does. If it has no way to say no, {TRUST}"
            )


def _tells_urgency(call: Results, answered: Variables) -> bool:
    return any(
        template.render({**answered, **_urgency(answered, True)})
        != template.render({**answered, **_urgency(answered, False)})
        for template in call.templates.values()
    )


def _urgency(answered: Variables, is_urgent: bool) -> Variables:
    return {"urgent": is_urgent, "result": {**answered["result"], "urgent": is_urgent}}
