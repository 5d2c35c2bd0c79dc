"""The keyed hashes by which a survey's encrypted identifiers are found."""

from inbox.crypto import keyring


def subject(survey_number: str) -> str:
    return keyring.digest("survey", survey_number)


def patient(patient_number: str) -> str:
    return keyring.digest("patient", patient_number)


def reference(senders_id: str) -> str:
    return senders_id and keyring.digest("reference", senders_id)


def link(token: str) -> str:
    return keyring.digest("link", token)
