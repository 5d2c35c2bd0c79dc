"""How the hospital's routes appear in the OpenAPI document."""

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import (
    OpenApiExample,
    OpenApiParameter,
    OpenApiResponse,
    extend_schema,
    inline_serializer,
)
from rest_framework import serializers

from inbox.models import Status
from legacy_adapter.formats.json_body import their_name
from legacy_adapter.message import MAX_LENGTH, MESSAGE_TYPES


def _text(meaning: str, required: bool = False) -> serializers.CharField:
    return serializers.CharField(help_text=meaning, required=required, max_length=MAX_LENGTH)


_FIELDS: dict[str, serializers.Field] = {
    "srvyDrawupNo": _text("One questionnaire issued to one patient; the unit of ordering.", True),
    "patno": _text("Patient number. Leading zeros matter.", True),
    "formCd": _text("Form code.", True),
    "srvyNo": _text("The key of both lookups. By default, the form code."),
    "msgType": serializers.ChoiceField(MESSAGE_TYPES, default="SEND"),
    "sendYn": serializers.ChoiceField(["Y", "N"], default="Y", help_text="N sends no notice."),
    "sendDtm": _text("When the notice is due: 20270105093000, 2027-01-05 09:30 or ISO 8601."),
    "patNm": _text("The patient's name."),
    "mblNo": _text("The patient's mobile number."),
    "msgId": _text("The hospital's own id for the message, echoed in results."),
}
_EXAMPLE = {"srvyDrawupNo": "S-1", "patno": "00012345", "formCd": "PAIN01"}
_ERROR = inline_serializer(
    "Error", {"error": serializers.CharField(), "detail": serializers.CharField()}
)


def _errors(by_status: dict[int, str]) -> dict[int, OpenApiResponse]:
    return {status: OpenApiResponse(_ERROR, text) for status, text in by_status.items()}


intake = extend_schema(
    operation_id="sendMessage",
    summary="Hand in a message",
    request={
        "application/json": inline_serializer(
            "Message", {their_name(name): field for name, field in _FIELDS.items()}
        )
    },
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
            {their_name(name): value for name, value in _EXAMPLE.items()},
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

survey_response = extend_schema(
    operation_id="getSurveyResponse",
    summary="A patient's answers, as a FHIR R4 QuestionnaireResponse",
    responses={200: OpenApiTypes.OBJECT, **_LOOKUP_ERRORS},
)
