"""What the hospital can read back."""

from rest_framework.request import Request
from rest_framework.response import Response

from inbox.models import Message
from inbox.phrases import phrase
from legacy_adapter.intake import handler, survey_status
from legacy_adapter.intake.http import openapi, read_keys
from legacy_adapter.intake.http.hospital_view import HospitalView
from legacy_adapter.profile import their_name
from legacy_adapter.refusal import Refusal
from survey import responses


class MessageStatusView(HospitalView):
    @openapi.message_status
    def get(self, request: Request, id: int) -> Response:
        messages = Message.objects.filter(id=id, topic=handler.TOPIC.name)
        found = messages.values("id", "status", "attempts", "reason").first()
        if found is None:
            raise Refusal("not_found", phrase("There is no message with this id."))
        return Response({**found, "reason": found["reason"] or ""})


class SurveyStatusView(HospitalView):
    @openapi.survey_status
    def get(self, request: Request, number: str) -> Response:
        status = survey_status.describe_survey(number)
        if status is None:
            detail = phrase("No survey has this {field}.", field=their_name("srvyDrawupNo"))
            raise Refusal("not_found", detail)
        return Response(status, headers={"Cache-Control": "no-store"})


class SurveyResponseView(HospitalView):
    def check_permissions(self, request: Request) -> None:
        self.reader = read_keys.require_reader(request)

    @openapi.survey_response
    def get(self, request: Request, number: str) -> Response:
        resource = responses.as_fhir(number, self.reader)
        if resource is None and responses.was_wiped(number):
            detail = phrase("The response was wiped at the end of its retention period.")
            raise Refusal("gone", detail)
        if resource is None:
            detail = phrase(
                "No response is stored for this {field}.", field=their_name("srvyDrawupNo")
            )
            raise Refusal("not_found", detail)
        return Response(
            resource, content_type="application/fhir+json", headers={"Cache-Control": "no-store"}
        )
