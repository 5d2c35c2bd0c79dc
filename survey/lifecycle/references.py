"""What the reference of every row about a survey holds, in whichever topic."""

from inbox.topics import Identifiers, Reference

# The keys under which rows have stored them since the first release.
SURVEY_NUMBER = "number"
DISPATCH_ID = "reference"


def about(survey_number: str, dispatch_id: str = "", **of_the_topic: str) -> Reference:
    return {SURVEY_NUMBER: survey_number, DISPATCH_ID: dispatch_id, **of_the_topic}


def identify(reference: Reference) -> Identifiers:
    return Identifiers(reference.get(SURVEY_NUMBER, ""), reference.get(DISPATCH_ID, ""))
