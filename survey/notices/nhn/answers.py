"""The shapes of NHN's answers, and what they say of a notice."""

from pydantic import AliasPath, BaseModel, ConfigDict, Field, TypeAdapter
from pydantic.alias_generators import to_camel

from inbox.phrases import phrase
from survey.notices.nhn.codes import SYSTEM_ERROR
from survey.notices.provider import Delivery

ARRIVED = ("1000", "MRC01")
UNCONFIRMED = (
    "3005",  # no receipt yet
    "4000",  # no result was found
    "4001",  # its state is unknown
    "4122",  # its result could not be looked up
    "4161",  # it is still being processed
)
# The states of the fallback text, which is sent only if AlimTalk fails.
TEXT_IN_RESERVE, TEXT_ON_ITS_WAY, TEXT_ARRIVED, TEXT_FAILED = "RSC02", "RSC03", "RSC04", "RSC05"


class _Part(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, coerce_numbers_to_str=True)


class _Result(_Part):
    result_code: int


class _Header(_Result):
    is_successful: bool


class _Sent(_Part):
    request_id: str | None = None
    send_results: list[_Result] | None = None


class Listed(_Part):
    request_id: str
    recipient_no: str | None = None
    recipient_grouping_key: str | None = None
    message_status: str | None = None
    result_code: str | None = Field(None, pattern=r"^[\w-]{0,20}$")
    resend_status: str | None = None

    @property
    def took_effect(self) -> bool:
        """A request that failed is listed too, and counts only if a text went in its place."""
        text_went = self.resend_status in (TEXT_ON_ITS_WAY, TEXT_ARRIVED, TEXT_FAILED)
        return self.message_status != "FAILED" or text_went

    @property
    def delivery(self) -> Delivery | None:
        if self.result_code in ARRIVED:
            return Delivery(True, phrase("Delivered by AlimTalk."))
        text = "LMS" if (self.recipient_no or "0").startswith("0") else "SMS"
        values = {"code": self.result_code or phrase("not sent"), "text": text}
        if self.result_code in UNCONFIRMED:
            return self._delivery_if_unconfirmed(values)
        return self._delivery_if_ended(values)

    def _delivery_if_unconfirmed(self, values: dict[str, str]) -> Delivery:
        if self.resend_status == TEXT_ARRIVED:
            note = phrase("AlimTalk is unconfirmed ({code}); delivered by {text}.", **values)
            return Delivery(True, note)
        if self.resend_status == TEXT_FAILED:
            note = phrase(
                "AlimTalk is unconfirmed ({code}), and the {text} did not arrive. "
                "The patient may have it.",
                **values,
            )
        else:
            note = phrase("AlimTalk is unconfirmed ({code}). The patient may have it.", **values)
        return Delivery(False, note, is_certain=False)

    def _delivery_if_ended(self, values: dict[str, str]) -> Delivery | None:
        if self.resend_status == TEXT_ARRIVED:
            note = phrase("AlimTalk failed ({code}); delivered by {text}.", **values)
            return Delivery(True, note)
        if self.resend_status == TEXT_FAILED:
            return Delivery(False, phrase("AlimTalk failed ({code}), and so did {text}.", **values))
        has_failed = self.result_code or self.message_status == "FAILED"
        text_to_come = self.resend_status in (TEXT_IN_RESERVE, TEXT_ON_ITS_WAY)
        if self.message_status == "CANCEL" or (has_failed and not text_to_come):
            note = phrase("AlimTalk failed ({code}), and no {text} was sent.", **values)
            return Delivery(False, note)
        return None


class _Page(_Part):
    messages: list[Listed] | None = None


class _Counts(_Part):
    daily_max_count: int | None = None  # 0 when there is no limit
    sent_count: int | None = None


class Answer(_Part):
    header: _Header
    message: _Sent | None = None
    message_search_result_response: _Page | None = None
    counts: _Counts | None = Field(None, validation_alias=AliasPath("sender", "alimtalk"))

    @property
    def code(self) -> int:
        """The error code, or 0. The recipient's own code says more than the header's."""
        if self.message and self.message.send_results:
            for result in self.message.send_results:
                if result.result_code:
                    return result.result_code
        return 0 if self.header.is_successful else self.header.result_code or SYSTEM_ERROR

    @property
    def shows_limit_reached(self) -> bool:
        if self.counts is None:
            return False
        return 0 < (self.counts.daily_max_count or 0) <= (self.counts.sent_count or 0)


ANSWER = TypeAdapter(Answer)
