"""The product as it was at an earlier commit. It needs the git history."""

import re
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]
FIRST = "ee875c3"  # version 1.0.0
LAST = "f3f0074"  # version 1.7.0
PIN = re.compile(r"^([\w.-]+)==(\S+)", re.MULTILINE)


def unpack(commit: str, into: Path) -> Path:
    """Unpack the commit, and return the folder to put on PYTHONPATH."""
    source = into / commit
    if not source.exists():
        source.mkdir()
        tree = subprocess.check_output(["git", "archive", commit], cwd=CHECKOUT)
        subprocess.run(["tar", "-x"], input=tree, cwd=source, check=True)
        _install_dropped_packages(source)
    return source


def _install_dropped_packages(source: Path) -> None:
    """Put beside a release's code the packages that it pins, and that today's code does without."""
    theirs, ours = (
        dict(PIN.findall((folder / "requirements.txt").read_text()))
        for folder in (source, CHECKOUT)
    )
    if dropped := [f"{name}=={theirs[name]}" for name in theirs.keys() - ours.keys()]:
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps"]
        subprocess.run([*pip, "--target", str(source), *dropped], check=True, stdout=sys.stderr)
