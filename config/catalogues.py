"""`bin/catalogues`: brings the shipped catalogues up to date with the source, and compiles them."""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

import django
from django.conf import settings
from django.core.management import call_command
from django.core.management.commands import makemessages

from config.languages import SHIPPED

NOT_SOURCE = ["benchmarks", "build", "dist", "docs", "migrations", "simulator", "testbed", "tests"]
KEYWORDS = ["phrase", "counted:1,2", "coded:2"]  # of `inbox.phrases`


class Extract(makemessages.Command):
    xgettext_options = [
        *makemessages.Command.xgettext_options,
        *(f"--keyword={keyword}" for keyword in KEYWORDS),
    ]
    msgmerge_options = [*makemessages.Command.msgmerge_options, "--no-fuzzy-matching"]


def main() -> None:
    parser = argparse.ArgumentParser("bin/catalogues", description=__doc__)
    parser.add_argument("locale", nargs="*", help="a language to begin, such as ja or zh_Hans")
    new = parser.parse_args().locale

    os.chdir(SHIPPED.parents[1])
    settings.configure(LOCALE_PATHS=[SHIPPED])
    django.setup()
    call_command(
        Extract(),
        locale=sorted({*new, *(folder.name for folder in SHIPPED.iterdir())}),
        ignore_patterns=NOT_SOURCE,
        add_location="file",
        no_obsolete=True,
        no_wrap=True,
        verbosity=0,
    )
    are_complete = [_compile(catalogue) for catalogue in sorted(SHIPPED.glob("*/*/django.po"))]
    sys.exit(0 if all(are_complete) else 1)


def _compile(catalogue: Path) -> bool:
    """Compile the catalogue. Return whether each message is translated with the right values."""
    # With the time of the run in it, the file would change at every run.
    text = re.sub(r'"POT-Creation-Date: .*\n', "", catalogue.read_text("utf-8"))
    catalogue.write_text(text, "utf-8")
    output = f"--output-file={catalogue.with_suffix('.mo')}"
    compiled = subprocess.run(["msgfmt", "--check-format", output, catalogue])
    compared = subprocess.run(["msgcmp", catalogue, catalogue])  # names what is untranslated
    return compiled.returncode == 0 and compared.returncode == 0


if __name__ == "__main__":
    main()
