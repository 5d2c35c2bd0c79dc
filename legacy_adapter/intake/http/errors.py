"""The form in which the hospital's routes say no."""

from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt

from inbox.phrases import phrase
from legacy_adapter import profile
from legacy_adapter.intake.http import arrivals
from legacy_adapter.intake.refused import keeping
from legacy_adapter.profile.answers import Written
from legacy_adapter.profile.definition import OUR_OWN_PATHS
from legacy_adapter.profile.routes import BATCH_BYTES
from legacy_adapter.refusal import Refusal

ELSEWHERE = rf"^(?!(?:{'|'.join(OUR_OWN_PATHS)})(?:/|$))."


def response(written: Written) -> HttpResponse:
    return HttpResponse(written.body, status=written.status, headers=written.headers)


def answer_to(refusal: Refusal, path: str = "/api") -> HttpResponse:
    """As the route at `path` would, or else the built-in one."""
    current = profile.current()
    answers = next(iter(current.routes_at(path)), current.built_in_route).answer
    assert answers
    return response(answers.write(None, refusal, []))


def not_allowed(method: str | None) -> Refusal:
    return Refusal("method_not_allowed", phrase('Method "{method}" not allowed.', method=method))


@csrf_exempt
def unknown_path(request: HttpRequest) -> HttpResponse:
    refusal = Refusal("unknown_path", phrase("The API has no such path."))
    _keep_if_it_brings_something(request, refusal)
    return answer_to(refusal)


@csrf_exempt
def elsewhere(request: HttpRequest) -> HttpResponse:
    """A hospital that has no profile yet posts to a path of its own choice."""
    refusal = Refusal("unknown_path", phrase("No route has this path."))
    _keep_if_it_brings_something(request, refusal)
    raise Http404


def _keep_if_it_brings_something(request: HttpRequest, refusal: Refusal) -> None:
    if request.method in ("POST", "PUT"):
        keeping.keep([], arrivals.read(request, BATCH_BYTES), refusal)
