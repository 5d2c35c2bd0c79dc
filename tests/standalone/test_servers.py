import pwd
import shutil
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

from standalone import servers

SLOW_USERADD = '#!/bin/sh\nsleep 0.3\necho "$5" >> "$0.added"\n'


def test_installs_that_start_at_once_as_root_add_their_user_once(tmp_path, monkeypatch):
    useradd, added = tmp_path / "useradd", tmp_path / "useradd.added"
    useradd.write_text(SLOW_USERADD)
    useradd.chmod(0o700)
    added.touch()

    def users():
        return [SimpleNamespace(pw_name=name) for name in added.read_text().split()]

    monkeypatch.setattr(shutil, "which", lambda *args, **options: str(useradd))
    monkeypatch.setattr(pwd, "getpwall", users)
    monkeypatch.setattr(pwd, "getpwnam", lambda name: users()[0])
    with ThreadPoolExecutor() as installs:
        started = [installs.submit(servers._system_user) for _ in range(3)]
    assert [each.result().pw_name for each in started] == [servers.SYSTEM_USER] * 3
    assert added.read_text() == f"{servers.SYSTEM_USER}\n"
