"""The hospital's sender profile at the provider: its templates and its limits."""

import re
from dataclasses import dataclass
from typing import Annotated

from pydantic import ConfigDict, Field, with_config

TEMPLATE_CODE, SHORT_TEMPLATE_CODE = "SURVEY", "SURVEY_SHORT"
REMINDER_TEMPLATE_CODE = "SURVEY_REMINDER"
CONTENT = "#{name}, your hospital asks you to answer “#{title}”."
REMINDER = "#{name}, a reminder: “#{title}” is still waiting for your answers."
VARIABLE = re.compile(r"#\{(\w+)\}")
LONGEST_GROWTH = 14


@with_config(ConfigDict(extra="forbid"))
@dataclass
class SenderProfile:
    restricted: bool = False  # as a new profile is
    daily_limit: Annotated[int, Field(ge=0)] = 0  # 0 is no limit; a new profile has 1,000
    public_url: str = "http://127.0.0.1:8000"  # as registered in the short template's button

    def template(self, code: str) -> dict[str, str] | None:
        return {
            TEMPLATE_CODE: {"content": CONTENT, "url": "#{url}"},
            REMINDER_TEMPLATE_CODE: {"content": REMINDER, "url": "#{url}"},
            SHORT_TEMPLATE_CODE: {
                "content": CONTENT,
                "url": self.public_url + "/s/#{link1}#{link2}",
            },
        }.get(code)

    def refusal_of(self, template: dict[str, str], values: dict[str, str]) -> int:
        """Return the result code for filling `template` with `values`."""
        variables = [found for text in template.values() for found in VARIABLE.finditer(text)]
        if not all(values.get(variable[1]) for variable in variables):
            return -3004
        growth = max(len(values[variable[1]]) - len(variable[0]) for variable in variables)
        return -1028 if self.restricted and growth > LONGEST_GROWTH else 0


def fill_template(template: dict[str, str], values: dict[str, str]) -> dict[str, str]:
    return {
        part: VARIABLE.sub(lambda variable: values.get(variable[1], ""), text)
        for part, text in template.items()
    }
