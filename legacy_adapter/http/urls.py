from django.conf import settings
from django.urls import path, re_path
from drf_spectacular.views import SpectacularAPIView

from legacy_adapter.http import errors, views

_intake_path = settings.ENV.INTAKE_PATH.strip("/")

urlpatterns = [
    path(_intake_path, views.IntakeView.as_view()),
    path(f"{_intake_path}/", views.IntakeView.as_view(schema=None)),
    path("api/legacy/messages/<int:id>", views.MessageStatusView.as_view()),
    path("api/legacy/surveys/<path:number>/response", views.SurveyResponseView.as_view()),
    path("api/schema", SpectacularAPIView.as_view()),
    re_path(r"^api(?:/|$)", errors.unknown_path),
]
