"""The folder that holds a single-machine install: its data, secrets and settings."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import platformdirs


@dataclass(frozen=True)
class Home:
    path: Path

    @classmethod
    def current(cls, default_name: str = "survey-inbox") -> Self:
        chosen = os.environ.get("SURVEY_INBOX_HOME") or platformdirs.user_data_dir(default_name)
        return cls(Path(chosen).expanduser().absolute())

    @property
    def secrets_file(self) -> Path:
        """Keys that `up` generated once."""
        return self.path / "secrets.env"

    @property
    def settings_file(self) -> Path:
        """Settings that the operator keeps here rather than in the environment."""
        return self.path / "settings.env"

    @property
    def default_backup_folder(self) -> Path:
        """Beside the home, so that the backups outlast its removal."""
        return self.path.with_name(f"{self.path.name}-backups")

    @property
    def running_file(self) -> Path:
        """The running stack's addresses and settings, by which other commands find it."""
        return self.path / "running.env"
