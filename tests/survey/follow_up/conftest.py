import pytest

from simulator.settings import pager_url
from survey.models import FollowUp
from tests.support.patient import URGENT, Page


@pytest.fixture
def pager(simulator, configure):
    configure(URGENT_ALERT_URLS=[pager_url(simulator.url)])
    return simulator.alerts


@pytest.fixture
def follow_up(marked, pager):
    Page(marked).send(**URGENT)
    return FollowUp.objects.get()


@pytest.fixture
def its_page(follow_up):
    return f"/admin/survey/followup/{follow_up.pk}/change/"
