"""The form in which the hospital's routes say no."""

from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt

from legacy_adapter import profile
from legacy_adapter.profile.answers import Written
from legacy_adapter.refusal import Refusal


def response(written: Written) -> HttpResponse:
    return HttpResponse(written.body, status=written.status, headers=written.headers)


def answer_to(refusal: Refusal, path: str = "/api") -> HttpResponse:
    """As the route at `path` would, or else the built-in one."""
    current = profile.current()
    answers = next(iter(current.routes_at(path)), current.built_in_route).answer
    assert answers
    return response(answers.write(None, refusal, []))


@csrf_exempt
def unknown_path(request: HttpRequest) -> HttpResponse:
    return answer_to(Refusal("unknown_path", "The API has no such path."))
