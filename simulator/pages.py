"""The simulator's two pages: its controls, and the patients' phone."""

from collections import Counter
from collections.abc import Mapping
from html import escape
from typing import Any

from simulator.faults import MODES, Fault

STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 44rem; margin: 2rem auto; padding: 0 1rem }
button { font: inherit; margin: .15rem } button[aria-pressed=true] { font-weight: 700 }
.phone { max-width: 22rem; margin: auto; padding: 1rem; background: #b7cadb; color: #111;
  border: 10px solid #222; border-radius: 2rem }
.notice { background: #fff; border-radius: .7rem; margin: 1rem 0; overflow: hidden }
.notice * { margin: 0; padding: .5rem .8rem } .notice h2 { background: #fee500; font-size: .85rem }
.notice a { display: block; margin: .5rem; text-align: center; background: #eee; color: #111 }
"""


def controls(faults: Mapping[str, Fault], results: list[dict[str, Any]]) -> str:
    def switch(service: str, fault: Fault) -> str:
        buttons = "".join(
            f'<button name="mode" value="{mode}" aria-pressed="{str(mode == fault.mode).lower()}">'
            f"{mode}</button>"
            for mode in MODES
        )
        return f'<h2>{service}</h2><form method="post" action="/faults/{service}">{buttons}</form>'

    counts = Counter(result["resultCd"] for result in results)
    tally = "".join(f"<li>{escape(code)}: {count}</li>" for code, count in counts.most_common())
    return _page(
        "Simulated hospital",
        '<p><a href="/phone">The phone</a> · <a href="/results">Results as JSON</a></p>'
        f"{''.join(switch(*entry) for entry in faults.items())}"
        f"<h2>{len(results)} results received</h2><ul>{tally}</ul>",
    )


def phone(messages: list[dict[str, Any]]) -> str:
    notices = "".join(
        f'<div class="notice"><h2>AlimTalk to {escape(message["recipientNo"])}</h2>'
        f"<p>{escape(message['name'])}, your hospital asks you to answer "
        f"“{escape(message['title'])}”.</p>"
        f'<a href="{escape(message["url"])}">Answer the questions</a></div>'
        for message in reversed(messages[-20:])
    )
    empty = "<p>No notice yet. Reload in a moment.</p>"
    return _page("The newest notices", f'<div class="phone">{notices or empty}</div>')


def _page(title: str, body: str) -> str:
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{title}</title><style>{STYLE}</style><h1>{title}</h1>{body}</html>"
    )
