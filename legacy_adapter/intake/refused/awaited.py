"""The patients whose SEND waits in a refused request of the hospital.

Such a patient is no stranger, so a change of her details is kept for when the SEND is taken in.
Requests of unproven senders do not count, or anyone could make us keep a person's details.
"""

from contextlib import suppress

from legacy_adapter.formats.document import Node
from legacy_adapter.intake import parsing
from legacy_adapter.intake.message import as_choice
from legacy_adapter.intake.refused.capture import Capture
from legacy_adapter.models import RefusedRequest
from legacy_adapter.profile.paths import View
from legacy_adapter.profile.routes import Route
from legacy_adapter.refusal import Refusal
from legacy_adapter.vocabulary import CHOICES
from survey.models import hashes


def patient_keys_in(row: RefusedRequest) -> list[str] | None:
    """The keyed hashes of the request's awaited patients, or None if it has none."""
    capture = Capture.of(row)
    if not row.is_proven or row.gap or capture is None:
        return None
    for route in capture.possible_routes:
        view = View(route, capture.parcel)
        with suppress(Exception):  # no body, however odd, may keep its request from being kept
            nodes = parsing.nodes_in(route, view) if parsing.is_meant_for(route, view) else []
            numbers = {_patient_of_send(route, view, node) for node in nodes} - {""}
            if numbers:
                return sorted(map(hashes.patient, numbers))
    return None


def _patient_of_send(route: Route, view: View, node: Node) -> str:
    """The dispatch's patient number. Blank if the dispatch is ignored or surely no SEND."""
    with suppress(Refusal):
        message = parsing.message_at(route, view, node, {})
        return message.patient_number if message and message.kind == "SEND" else ""
    if "msgType" in route.fields:
        kind = as_choice(parsing.readable_value_at(route, "msgType", view, node) or "")
        if kind != "SEND" and kind in CHOICES["msgType"]:
            return ""
    return parsing.readable_value_at(route, "patno", view, node) or ""
