import re
from datetime import UTC, datetime

import pytest

from inbox.models import Heartbeat, Message, Pause
from standalone.backups import dump as backup
from tests.support.driving import command, send

pytestmark = pytest.mark.django_db

BACKED_UP = datetime(2026, 3, 1, tzinfo=UTC)
LAST_RECEIVED = datetime(2026, 3, 2, 9, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    ("flags", "complete_until"), [([], BACKED_UP), (["--point-in-time"], LAST_RECEIVED)]
)
def test_a_restore_says_from_when_to_send_again_and_reuses_no_id(flags, complete_until):
    Heartbeat.objects.create(chore=backup.HEARTBEAT, at=BACKED_UP)
    kept = send()
    Message.objects.update(received_at=LAST_RECEIVED)

    report = command("after_restore", *flags)

    assert datetime.fromisoformat(re.search(r"from (\S+) on is", report)[1]) == complete_until
    assert Pause.objects.get().topic == "notices"
    assert send(srvyDrawupNo="S-2") > kept + 1_000_000


def test_after_restoring_an_empty_database_all_must_be_sent_again():
    assert "from the start on" in command("after_restore", "--point-in-time")
