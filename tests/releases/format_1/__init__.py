"""What release 1.0.0 stored and offered, and programs written against it. See `make`."""

from pathlib import Path

FOLDER = Path(__file__).parent
PASSWORD = "for tests only"
