"""The keyed hashes by which a survey's encrypted identifiers are found."""

from inbox.keys import keyring


def subject(survey_number: str) -> str:
    return keyring.digest("survey", survey_number)


def patient(patient_number: str) -> str:
    return keyring.digest("patient", patient_number)


def dispatch(dispatch_id: str) -> str:
    return keyring.digest("reference", dispatch_id) if dispatch_id else ""


def send_time(text: str) -> str:
    return keyring.digest("send time", text)


def link(token: str) -> str:
    return keyring.digest("link", token)


def phone(e164: str | None) -> str:
    return keyring.digest("phone", e164) if e164 else ""


def browser(browser_id: str) -> str:
    return keyring.digest("browser", browser_id)
