"""How the hospital's routes appear in the OpenAPI document."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import (
    OpenApiExample,
    OpenApiParameter,
    OpenApiResponse,
    PolymorphicProxySerializer,
    extend_schema,
    extend_schema_field,
    inline_serializer,
)
from rest_framework import serializers

from inbox.models import Status
from legacy_adapter import profile
from legacy_adapter.intake.survey_status import DELIVERIES, STATES, TIME_POINT_STATES
from legacy_adapter.vocabulary import CHOICES, MAX_LENGTH, PATIENT_FIELDS, SURVEY_KINDS

_NAMES = profile.current().built_in_route.names


def _field(meaning: str, *forms: dict[str, Any], **options: Any) -> serializers.Field:
    @extend_schema_field({"anyOf": list(forms)})
    class Described(serializers.Field):
        pass

    return Described(help_text=meaning, **options)


def _required(meaning: str) -> serializers.Field:
    not_blank = {"type": "string", "pattern": r"\S", "maxLength": MAX_LENGTH}
    return _field(meaning, not_blank, {"type": "integer"})


def _optional(meaning: str, **limits: int) -> serializers.Field:
    text = {"type": "string", "nullable": True, **limits}
    return _field(meaning, text, {"type": "integer"}, required=False)


def _choice(meaning: str, choices: Sequence[str]) -> serializers.Field:
    """The first choice is the default."""
    any_spelling = {"type": "string", "nullable": True, "pattern": _spellings(choices, "?")}
    usual = {"type": "string", "enum": list(choices)}
    return _field(meaning, usual, any_spelling, default=choices[0])


def _kind(*kinds: str) -> serializers.Field:
    any_spelling = {"type": "string", "pattern": _spellings(kinds)}
    return _field("It is about a patient.", {"type": "string", "enum": list(kinds)}, any_spelling)


def _spellings(choices: Sequence[str], quantifier: str = "") -> str:
    """A pattern for the choices in any letter case, with any underscores."""
    words = ("".join(f"[{letter}{letter.lower()}]_*" for letter in word) for word in choices)
    return rf"^\s*_*({'|'.join(words)}){quantifier}\s*$"


_FIELDS = {
    "srvyDrawupNo": _required("One questionnaire issued to one patient; the unit of ordering."),
    "patno": _required("Patient number. Leading zeros matter."),
    "formCd": _required("The code of a form, or of a plan."),
    "srvyNo": _optional(
        "The key of both lookups. By default, the form code.", maxLength=MAX_LENGTH
    ),
    "msgType": _choice("SUBMIT means answered at the hospital.", SURVEY_KINDS),
    "sendYn": _choice("N sends no notice.", CHOICES["sendYn"]),
    "sendDtm": _optional("When the notice is due: 20270105093000, 2027-01-05 09:30 or ISO 8601."),
    "eventDtm": _optional("The operation or visit that a plan counts from. By default, sendDtm."),
    "patNm": _optional("The patient's name."),
    "mblNo": _optional("The patient's mobile number."),
    "birthDt": _optional("The patient's birth date, as in 19700131. Her page asks for it."),
    "msgId": _optional(
        "The hospital's own id for the message, echoed in results.", maxLength=MAX_LENGTH
    ),
}


def _message(name: str, fields: dict[str, serializers.Field]) -> Any:
    return inline_serializer(
        name, {_NAMES[ours]: deepcopy(field) for ours, field in fields.items()}
    )


_PATIENT_FIELDS = {name: field for name, field in _FIELDS.items() if name in PATIENT_FIELDS}
_MESSAGES = [
    _message("Message", _FIELDS),
    _message("PatientMessage", _PATIENT_FIELDS | {"msgType": _kind("UPDATE", "DECEASED")}),
    _message(
        "Merge",
        _PATIENT_FIELDS
        | {
            "msgType": _kind("MERGE"),
            "priorPatno": _required("It is merged into the other."),
        },
    ),
]
_EXAMPLE = {"srvyDrawupNo": "S-1", "patno": "00012345", "formCd": "PAIN01"}
_ERROR = inline_serializer(
    "Error", {"error": serializers.CharField(), "detail": serializers.CharField()}
)


def _errors(by_status: dict[int, str]) -> dict[int, OpenApiResponse]:
    return {status: OpenApiResponse(_ERROR, text) for status, text in by_status.items()}


intake = extend_schema(
    operation_id="sendMessage",
    summary="Hand in a message",
    request={"application/json": PolymorphicProxySerializer("AnyMessage", _MESSAGES, None)},
    parameters=[
        OpenApiParameter(
            "Idempotency-Key",
            location="header",
            description="For 90 days, the same key and body get the first answer.",
        )
    ],
    examples=[
        OpenApiExample(
            "A first SEND",
            {_NAMES[name]: value for name, value in _EXAMPLE.items()},
            request_only=True,
        )
    ],
    responses={
        200: inline_serializer(
            "Receipt",
            {
                "id": serializers.IntegerField(allow_null=True),
                "status": serializers.ChoiceField(Status.values),
            },
        ),
        **_errors(
            {
                400: "The message could never succeed.",
                401: "The key is missing or wrong.",
                408: "The body did not arrive in time. Send it again.",
                409: "The idempotency key came with another body before.",
                413: "The body is over 256 KiB.",
                415: "The media type or charset is unknown.",
                422: "A business error, with the rollback switch on.",
                503: "It could not be stored. Send it again after Retry-After.",
            }
        ),
    },
)

_LOOKUP_ERRORS = _errors({401: "The key is missing or wrong.", 404: "There is none."})

message_status = extend_schema(
    operation_id="getMessageStatus",
    summary="How a message stands",
    responses={
        200: inline_serializer(
            "MessageStatus",
            {
                "id": serializers.IntegerField(),
                "status": serializers.ChoiceField(Status.values),
                "attempts": serializers.IntegerField(help_text="Failed attempts, outages aside."),
                "reason": serializers.CharField(allow_blank=True),
            },
        ),
        **_LOOKUP_ERRORS,
    },
)

_NOTICE: dict[str, serializers.Field] = {
    "state": serializers.CharField(
        help_text="QUEUED, SENT, DELIVERED, UNCONFIRMED, UNDELIVERED or DROPPED."
    ),
    "queuedAt": serializers.DateTimeField(),
    "acceptedAt": serializers.DateTimeField(allow_null=True),
    "endedAt": serializers.DateTimeField(allow_null=True),
    "isReminder": serializers.BooleanField(),
}
_NOTICES = inline_serializer("Notice", _NOTICE, many=True)
_TIME_POINT: dict[str, serializers.Field] = {
    "timepoint": serializers.CharField(),
    "formCd": serializers.CharField(),
    "state": serializers.ChoiceField(TIME_POINT_STATES),
    "dueAt": serializers.DateTimeField(),
    "expiresAt": serializers.DateTimeField(),
    "nextNoticeAt": serializers.DateTimeField(allow_null=True),
    "notices": deepcopy(_NOTICES),
}
_LAST_RESULT: dict[str, serializers.Field] = {
    "resultId": serializers.UUIDField(allow_null=True, help_text="Until retention wipes it."),
    "msgId": serializers.CharField(allow_null=True),
    "resultYn": serializers.CharField(),
    "resultCd": serializers.CharField(),
    "reason": serializers.CharField(allow_null=True, allow_blank=True),
    "occurredAt": serializers.DateTimeField(),
    "urgent": serializers.BooleanField(allow_null=True, help_text="Of ANSWERED, until wiped."),
    "timepoint": serializers.CharField(required=False),
    "delivery": serializers.ChoiceField(DELIVERIES),
}

survey_status = extend_schema(
    operation_id="getSurveyStatus",
    summary="A survey's state, its notices and its last result",
    responses={
        200: inline_serializer(
            "SurveyStatus",
            {
                "srvyDrawupNo": serializers.CharField(),
                "state": serializers.ChoiceField(
                    STATES, help_text="WAITING and DEAD mean that it is not registered."
                ),
                "formCd": serializers.CharField(allow_null=True),
                "expiresAt": serializers.DateTimeField(allow_null=True),
                "nextNoticeAt": serializers.DateTimeField(allow_null=True),
                "notices": _NOTICES,
                "timepoints": inline_serializer(
                    "TimePoint", _TIME_POINT, many=True, required=False, help_text="Of a plan."
                ),
                "declined": serializers.CharField(allow_null=True, help_text="ALL or SURVEY."),
                "deceased": serializers.BooleanField(allow_null=True),
                "waitingMessages": serializers.IntegerField(),
                "deadMessages": serializers.IntegerField(help_text="Dismissed ones aside."),
                "lastResult": inline_serializer("LastResult", _LAST_RESULT, allow_null=True),
            },
        ),
        **_LOOKUP_ERRORS,
    },
)

survey_response = extend_schema(
    operation_id="getSurveyResponse",
    summary="A patient's answers, as a FHIR R4 QuestionnaireResponse",
    description="Each read is recorded in the audit log.",
    parameters=[
        OpenApiParameter("timepoint", description="Of a plan. By default, the newest response.")
    ],
    auth=[{"readKey": []}],  # type: ignore[list-item]
    responses={
        200: OpenApiTypes.OBJECT,
        **_errors(
            {
                401: "The key is missing, or is no read key.",
                404: "There is none, or it was voided.",
                410: "It was wiped at the end of its retention period.",
            }
        ),
    },
)
