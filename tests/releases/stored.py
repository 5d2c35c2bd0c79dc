"""The files that each released format left."""

import json
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlsplit

from tests.releases import FOLDER


@dataclass(frozen=True)
class Release:
    format_number: int

    @property
    def name(self):
        return f"format_{self.format_number}"

    @property
    def backup(self):
        return FOLDER / self.name / "backup.dump"

    @cached_property
    def read(self):
        """What the release itself read from its data."""
        return self._load("read.json")

    @cached_property
    def handed_out(self):
        """What its users hold, and its database does not."""
        return self._load("handed_out.json")

    @property
    def notices_sent(self):
        """As the provider lists them. Each patient is named after her survey."""
        return self._load("provider.json")

    def link(self, number):
        [url] = {notice["url"] for notice in self.notices_sent if notice["name"] == number}
        return urlsplit(url).path

    def _load(self, file):
        return json.loads((FOLDER / self.name / file).read_text())


FORMAT_1, FORMAT_2 = Release(1), Release(2)
