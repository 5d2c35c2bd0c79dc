import sys
from concurrent.futures import ThreadPoolExecutor

from django.test import RequestFactory

from legacy_adapter.intake.http.views import SchemaView


def test_many_requests_at_once_all_get_the_same_document(request):
    usual = sys.getswitchinterval()
    request.addfinalizer(lambda: sys.setswitchinterval(usual))
    sys.setswitchinterval(1e-5)  # so that the threads do interleave

    def get(_):
        return SchemaView.as_view()(RequestFactory().get("/api/schema")).render().content

    with ThreadPoolExecutor(8) as threads:
        [document] = set(threads.map(get, range(16)))
    assert b"srvyDrawupNo" in document
