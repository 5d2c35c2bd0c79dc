"""The how-to's profile and sample work as they stand in the manual."""

import re

from tests.docs.test_manual import text_of
from tests.support.driving import command


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", text_of(page), re.DOTALL)


def test_the_profile_reads_the_sample(use_profile, tmp_path):
    use_profile("\n".join(blocks("docs/connecting.md", "toml")))
    (sample := tmp_path / "sample.json").write_text(*blocks("docs/connecting.md", "json"))
    report = command("check_profile", sample)
    assert ("00004321" in report, "2027-01-05T09:30" in report) == (True, True)
    assert '{"txNo": "A-1001", "rc": "00", "msg": ""}' in report
    assert "NOTE" not in report + command("check_profile")
