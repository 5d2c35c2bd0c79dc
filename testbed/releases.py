"""The product as it was at an earlier commit. It needs the git history."""

import subprocess
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]
FIRST = "ee875c3"  # version 1.0.0


def unpack(commit: str, into: Path) -> Path:
    """Unpack the commit, and return the folder to put on PYTHONPATH."""
    source = into / commit
    if not source.exists():
        source.mkdir()
        tree = subprocess.check_output(["git", "archive", commit], cwd=CHECKOUT)
        subprocess.run(["tar", "-x"], input=tree, cwd=source, check=True)
    return source
