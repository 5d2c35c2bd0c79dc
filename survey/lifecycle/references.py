"""The identifiers that every ledger row about a survey keeps in its reference."""

from inbox.topics import Identifiers, Reference

# Stored rows have these keys, so they cannot change.
SURVEY_NUMBER = "number"
DISPATCH_ID = "reference"


def for_survey(survey_number: str, dispatch_id: str = "", **of_the_topic: str) -> Reference:
    return {SURVEY_NUMBER: survey_number, DISPATCH_ID: dispatch_id, **of_the_topic}


def identify(reference: Reference) -> Identifiers:
    return Identifiers(reference.get(SURVEY_NUMBER, ""), reference.get(DISPATCH_ID, ""))
