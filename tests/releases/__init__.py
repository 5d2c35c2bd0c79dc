"""Holds today's code to what was released: the stored data, and the programs of the manual."""

from pathlib import Path

FOLDER = Path(__file__).parent
SECRETS = FOLDER / "secrets.env"
PASSWORD = "for tests only"
# The stored data grows older, and that must change no test's outcome.
NEVER_EXPIRING = {"grpCd": "ONC", "validDays": 36500}
