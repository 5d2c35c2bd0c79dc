"""The simulator's pages: its controls, the patients' phone and the staff's pager."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

from simulator.faults import Fault, modes_of
from simulator.sender_profile import SenderProfile

# A tag is matched only to be passed over, since an address or a field's value may be Korean too.
TAG_OR_KOREAN = re.compile(r"<[^>]*>|([가-힣]+(?:[ ,.]+[가-힣]+)*)")
STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 44rem; margin: 2rem auto; padding: 0 1rem }
form { display: flex; flex-wrap: wrap; gap: .5rem; align-items: end } label { display: grid }
button, input, select { font: inherit } input[type=number] { width: 5.5rem }
.phone { max-width: 22rem; margin: auto; padding: 1rem; background: #b7cadb; color: #111;
  border: 10px solid #222; border-radius: 2rem }
.notice { background: #fff; border-radius: .7rem; margin: 1rem 0; overflow: hidden }
.notice * { margin: 0; padding: .5rem .8rem } .notice h2 { background: #fee500; font-size: .85rem }
.notice a { display: block; margin: .5rem; text-align: center; background: #eee; color: #111 }
.notice { overflow-wrap: anywhere } .notice p { white-space: pre-line } .notice span { padding: 0 }
"""


def controls(
    faults: Mapping[str, Fault], profile: SenderProfile, results: list[dict[str, Any]]
) -> str:
    counts = Counter(result["resultCd"] for result in results)
    by_code = "".join(f"<li>{escape(code)}: {count}</li>" for code, count in counts.most_common())
    return _page(
        "Simulated hospital",
        '<p><a href="/phone">The phone</a> · <a href="/pager">The pager</a> · '
        '<a href="/results">Results as JSON</a></p>'
        f"{''.join(_fault_form(*entry) for entry in faults.items())}{_profile_form(profile)}"
        f"<h2>{len(results)} results received</h2><ul>{by_code}</ul>",
    )


def phone(messages: list[dict[str, Any]], to: str = "") -> str:
    shown = [each for each in messages if each["recipientNo"].endswith(to)][-20:]
    notices = "".join(map(_notice, reversed(shown))) or "<p>No notice yet. Reload in a moment.</p>"
    only = f"<form>{_field('To a number that ends in', 'to', to)}<button>Show</button></form>"
    return _page("The newest notices", f'{only}<p></p><div class="phone">{notices}</div>')


def pager(alerts: list[dict[str, str]]) -> str:
    texts = (
        f"<h2>{escape(each['pager'] or 'Pager')}</h2>{_linked(escape(each['message']))}"
        for each in reversed(alerts[-20:])
    )
    listed = "".join(f'<div class="notice">{text}</div>' for text in texts)
    return _page("The newest alerts", f'<div class="phone">{listed or "<p>None yet.</p>"}</div>')


def _linked(text: str) -> str:
    return "<p>" + re.sub(r"https?://\S+", r'<a href="\g<0>">\g<0></a>', text) + "</p>"


def _notice(message: dict[str, Any]) -> str:
    text = escape(message.get("content", ""))
    if message["channel"] == "AlimTalk":
        body = f'<p>{text}</p><a href="{escape(message["url"])}">Answer the questions</a>'
    else:
        body = _linked(text)
    heading = escape(f"{message['channel']} to {message['recipientNo']}")
    return f'<div class="notice"><h2>{heading}</h2>{body}</div>'


def _fault_form(service: str, fault: Fault) -> str:
    modes = modes_of(service)
    fields = [
        _choice("Mode", "mode", modes, fault.mode),
        _field("Status (fail)", "status", fault.status, 'type="number" min="200" max="599"'),
        _field("Seconds (slow)", "seconds", fault.seconds, 'type="number" min="0" step="any"'),
        _field("Result code", "code", fault.code, 'type="number"') if "code" in modes else "",
        _field("Only requests with", "only", fault.only),
        _field("Times", "times", fault.times, 'type="number" min="0"'),
    ]
    return _form(service, f"/faults/{service}", fields)


def _profile_form(profile: SenderProfile) -> str:
    fields = [
        _choice("Restricted", "restricted", ["no", "yes"], "yes" if profile.restricted else "no"),
        _field("Daily limit", "daily_limit", profile.daily_limit, 'type="number" min="0"'),
        _field("Address in the short template", "public_url", profile.public_url),
    ]
    return _form("sender profile", "/profile", fields)


def _form(title: str, action: str, fields: list[str]) -> str:
    return (
        f'<h2>{title}</h2><form method="post" action="{action}" aria-label="{title}">'
        f"{''.join(fields)}<button>Apply</button></form>"
    )


def _choice(label: str, name: str, options: Sequence[str], chosen: str) -> str:
    listed = "".join(
        f"<option{' selected' if each == chosen else ''}>{each}</option>" for each in options
    )
    return f'<label>{label}<select name="{name}">{listed}</select></label>'


def _field(label: str, name: str, value: object, attributes: str = "") -> str:
    shown = "" if value is None else escape(str(value))
    return f'<label>{label}<input name="{name}" value="{shown}" {attributes}></label>'


def _with_korean_marked(html: str) -> str:
    return TAG_OR_KOREAN.sub(
        lambda found: f'<span lang="ko">{found[1]}</span>' if found[1] else found[0], html
    )


def _page(title: str, body: str) -> str:
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{title}</title><style>{STYLE}</style>"
        f"<h1>{title}</h1>{_with_korean_marked(body)}</html>"
    )
