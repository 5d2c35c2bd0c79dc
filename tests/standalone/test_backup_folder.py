import json
from collections import namedtuple
from datetime import UTC, datetime, timedelta

import pytest

from inbox.errors import Failure
from inbox.models import Heartbeat
from standalone.backups import copies, keeper, place, room, state
from standalone.backups.folder import STAMP, Copy, Folder, Point
from standalone.backups.state import Part
from tests.support.driving import age

WEEK = timedelta(days=7)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "backups").mkdir()
    return Folder(tmp_path / "backups")


def add_copy(series, days_old, first_segment, is_checked=True):
    ended_at = datetime.now(UTC) - timedelta(days=days_old)
    copy = Copy(series.path / f"copy_{ended_at.strftime(STAMP)}")
    copy.path.mkdir()
    start = f"{first_segment // 256:X}/{first_segment % 256:X}000028"
    copy.manifest.write_text(json.dumps({"WAL-Ranges": [{"Start-LSN": start}]}))
    if is_checked:
        copy.record_check(has_passed=True)
    return copy


def test_pruning_removes_old_copies_and_the_log_that_only_they_need(folder):
    ended, series = folder.begin_series(), folder.begin_series()
    add_copy(ended, 20, 1)
    kept = [add_copy(series, days, first) for days, first in [(8, 254), (6, 256), (1, 257)]][1:]
    names = [
        "0000000100000000000000FF",
        "000000010000000100000000",
        "000000010000000100000001.partial",
    ]
    for name in names:
        (series.log / name).touch()

    folder.prune(WEEK, series)

    assert (folder.series(), folder.copies()) == ([series], kept)
    assert [file.name for file in series.segments()] == names[1:]


def test_the_newest_copy_and_the_newest_checked_copy_outlast_any_age(folder):
    series = folder.begin_series()
    made = [add_copy(series, days, 1, is_checked=days > 25) for days in (40, 30, 20, 10)]
    folder.prune(WEEK, folder.begin_series())
    assert (folder.copies(), len(folder.series())) == ([made[1], made[3]], 2)


def test_a_point_in_a_pruned_segment_is_reached_and_one_past_the_log_is_not(folder):
    series, now = folder.begin_series(), datetime.now(UTC)
    (series.log / "000000010000000000000002.partial").touch()
    series.mark_as_reached(Point(0x1000028, now))
    with pytest.raises(FileNotFoundError):
        series.mark_as_reached(Point(0x3000028, now))
    assert series.reached() == Point(0x1000028, now)


def test_a_missing_segment_is_a_gap(folder):
    series = folder.begin_series()
    add_copy(series, 1, first_segment=2)
    for number in range(1, 7):
        (series.log / f"{1:08X}{number:016X}").touch()
    series.segments()[0].unlink()
    assert not series.has_gap()
    series.segments()[1].unlink()
    assert series.has_gap()


def test_a_lost_home_finds_the_folder_that_its_lost_settings_named(settings, folder, tmp_path):
    home = type(settings.HOME)(tmp_path / "home")
    place.remember(home, place.Place(str(folder.path), is_on_another_disk=True))
    assert place.find_folder_of_lost_home(home, settings.ENV) == folder


@pytest.mark.django_db
class TestMonitors:
    def test_an_install_with_its_own_database_claims_no_backups(self):
        assert state.measure(Part.LOG) is None

    @pytest.mark.parametrize(
        ("part", "hours", "expected"),
        [
            (Part.LOG, 0.1, "late"),
            (Part.COPY, 25, "ok"),
            (Part.COPY, 28, "late"),
            (Part.CHECK, 28, "late"),
        ],
    )
    def test_a_part_that_has_not_gone_well_for_too_long_is_late(self, part, hours, expected):
        state.expect_from_now()
        state.note_success(part, datetime.now(UTC))
        age(Heartbeat.objects.filter(chore=part), "at", "expected_since", hours=hours)
        assert state.measure(part).state == expected


@pytest.mark.django_db
class TestOnTheDatabasesDisk:
    @pytest.fixture(autouse=True)
    def _home(self, settings, tmp_path):
        settings.HOME = type(settings.HOME)(tmp_path / "home")
        (tmp_path / "home" / "postgres").mkdir(parents=True)
        state.expect_from_now()

    def leave_free(self, monkeypatch, megabytes):
        """Of a disk of 1,000 MB, whose last 100 are the database's."""
        usage = namedtuple("usage", "total free")
        monkeypatch.setattr("shutil.disk_usage", lambda _: usage(10**9, megabytes() * 10**6))

    def test_a_folder_that_was_on_another_disk_is_not_made_anew(self, settings, tmp_path):
        folder = Folder(tmp_path / "mount" / "backups")
        place.remember(settings.HOME, place.Place(str(folder.path), is_on_another_disk=True))
        keeper.Keeper(folder).do_round()
        assert ("is not mounted" in state.measure(Part.LOG).advice, folder.path.exists()) == (
            True,
            False,
        )

    def test_no_copy_is_begun_that_would_fill_it(self, folder, monkeypatch):
        self.leave_free(monkeypatch, lambda: 101)
        with pytest.raises(Failure, match="too little room"):
            copies.make(folder, folder.begin_series())

    def test_the_oldest_copies_give_way_and_that_is_alerted(self, folder, monkeypatch):
        series = folder.begin_series()
        made = [add_copy(series, days, 1) for days in (3, 2, 1)]
        self.leave_free(monkeypatch, lambda: 210 - 50 * len(folder.copies()))
        room.give_way(folder, series)
        assert (folder.copies(), state.measure(Part.COPY).state) == (made[1:], "failing")

    def test_the_last_copy_stays_and_the_dashboard_says_all(
        self, folder, monkeypatch, admin_client
    ):
        last = add_copy(folder.begin_series(), 1, 1)
        self.leave_free(monkeypatch, lambda: 99)
        keeper.Keeper(folder).do_round()
        page = admin_client.get("/admin/").text
        assert "too little room" in page
        assert "Set BACKUP_FOLDER to a folder on another disk" in page
        assert folder.copies() == [last]
