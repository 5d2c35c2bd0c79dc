"""One try at a call that the profile describes, and the verdict on its answer."""

from contextlib import suppress
from urllib.parse import unquote

from django.conf import settings

from inbox.errors import Failure
from inbox.outbound import http
from inbox.outbound.service import Unavailable
from inbox.phrases import phrase
from legacy_adapter.formats.document import Node
from legacy_adapter.outbound import mllp_calls
from legacy_adapter.profile.calls import Call, Lookup, Replies, variables_of_any_call
from legacy_adapter.profile.fields import UnusableValue
from legacy_adapter.profile.paths import Parcel, View, split_path
from legacy_adapter.profile.templates import Variables
from legacy_adapter.refusal import Refusal

LONGEST_CODE_SHOWN = 12  # anything longer may be no code, but words about a patient


class NotConfigured(Failure):
    """The hospital does not know what it was asked about."""


def make(call: Call, variables: Variables, cause: str) -> tuple[http.Reply, View]:
    """Make the call. Raises Unavailable for an outage, and a Failure of `cause` for a refusal."""
    url = settings.ENV.HOSPITAL_URL
    if not url:
        raise Unavailable(phrase("HOSPITAL_URL is not set."))
    variables = {**variables, **variables_of_any_call()}
    body = call.body_for(variables)
    if mllp_calls.is_mllp(url):
        reply = mllp_calls.exchange(url, call, body)
    else:
        url += call.templates["path"].render(variables)
        reply = http.exchange(call.method, url, call.headers_for(variables), content=body or None)
    parcel = Parcel(reply.body, reply.declared_charset or "", reply.headers, status=reply.status)
    view = View(call.answer, parcel)
    _require_success(call.answer, reply, view, cause)
    if call.format == call.answer.format == "hl7" and "MSA" in call.answer.code.upper():
        mllp_calls.require_own_ack(call, body, view)
    return reply, view


def read_rows(view: View, lookup: Lookup) -> list[dict[str, str]]:
    """Read a row for each entry of the lookup's list, or one row if it has no list."""
    try:
        nodes = view.document.nodes(lookup.rows) if lookup.rows else [view.document.as_one()]
        return [_read_row(view, lookup, node) for node in nodes]
    except Refusal as refusal:
        raise mllp_calls.unreadable(refusal) from None


def _read_row(view: View, lookup: Lookup, node: Node) -> dict[str, str]:
    row = {}
    for name, field in lookup.fields.items():
        try:
            if value := field.read(view, node):
                row[name] = str(value)
        except UnusableValue as fault:
            detail = phrase(
                "Its answer has the wrong shape: {name} {fault}.",
                name=field.name_or(name),
                fault=str(fault),
            )
            raise Unavailable(detail) from None
    return row


def _require_success(replies: Replies, reply: http.Reply, view: View, cause: str) -> None:
    is_2xx = 200 <= reply.status < 300
    verdict = replies.verdict_on_status(reply.status)
    said: str = phrase("It answered HTTP {code}.", code=reply.status)
    if verdict == "by_code":
        try:
            code = _deciding_code(replies, view)
        except Refusal as refusal:
            reply.require_success(cause)
            raise mllp_calls.unreadable(refusal) from None
        verdict, said = replies.verdict_on(code), _describe_code(replies, code)
        # An HTML page or a failing status may come from a proxy, so it goes by the usual rules.
        # Only a listed code under a 2xx is believed at once: a JSP may wrap its yes in HTML.
        if verdict == "success" and not (is_2xx and replies.lists_code(code)):
            verdict = None
    match verdict:
        case None:
            reply.require_success(cause)
        case "outage":
            raise Unavailable(said, reply.retry_after)
        case "not_configured":
            raise NotConfigured(cause, said, quoted=_own_words(replies, reply, view))
        case "refusal":
            raise Failure(cause, said, quoted=_own_words(replies, reply, view))


def _deciding_code(replies: Replies, view: View) -> str:
    """An answer with several codes says yes only if each of them does."""
    codes = [code.strip() for code in view.values(replies.code) if code] or [""]
    return next((code for code in codes if replies.verdict_on(code) != "success"), codes[0])


def _describe_code(replies: Replies, code: str) -> str:
    source, path = split_path(replies.code)
    if not code:
        return phrase("Its answer has no code at {path}.", path=path)
    if len(code) > LONGEST_CODE_SHOWN and code not in replies.codes:
        return phrase("It answered a code that the profile does not list.")
    if source == "header":
        return phrase("It answered {header}: {code}.", header=path, code=code)
    return phrase("It answered the code {code}.", code=code)


def _own_words(replies: Replies, reply: http.Reply, view: View) -> str:
    """Give the hospital's own message, or else its whole answer."""
    words = ""
    if replies.message:
        with suppress(Refusal):
            words = view.first(replies.message)
    if split_path(replies.message).source == "header":
        words = unquote(words)
    return words or reply.text
