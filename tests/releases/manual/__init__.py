"""Programs that follow the manual of release 1.7.0. Never adapt them: mend the code.

`python/` has the manual's four examples as it showed them, and two programs that use the names
which it gave without an example. `profiles/` has its profiles, each with a request.
"""

from pathlib import Path

FOLDER = Path(__file__).parent
PYTHON = FOLDER / "python"
PROFILES = FOLDER / "profiles"
