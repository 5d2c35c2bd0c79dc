import pytest

from standalone.web.lanes import Lanes


@pytest.mark.parametrize(
    ("path", "lane"),
    [
        ("/his/survey.do", "hospital"),
        ("/his/survey.do/", "hospital"),
        ("/api/legacy/messages/1", "hospital"),
        ("/s/token", "patients"),
        ("/static/survey/patient.css", "patients"),
        ("/readyz", "probes"),
        ("/admin/language/", "operators"),
        ("/metrics", "operators"),
        ("/api/schema", "operators"),
        ("/unknown", "operators"),
    ],
)
def test_each_path_has_its_lane(configure, path, lane):
    configure(INTAKE_PATH="/his/survey.do")
    lanes = Lanes()
    assert lanes.choose(path) is getattr(lanes, lane)
