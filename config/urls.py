from django.conf import settings
from django.contrib import admin
from django.urls import URLPattern, URLResolver, include, path
from django.views.generic import RedirectView
from django.views.i18n import set_language

from inbox.console import error_pages
from inbox.monitoring import health
from survey.page import views as patient

handler400 = error_pages.bad_request
handler404 = error_pages.not_found
handler500 = error_pages.server_error

urlpatterns: list[URLPattern | URLResolver] = [
    path("healthz", health.alive),
    path("readyz", health.ready),
    path("s/too-large/", patient.too_large),  # for a proxy's own limit
    path("s/<str:token>", patient.questionnaire, name="questionnaire"),
    path("s/<path:token>", patient.questionnaire),
]

if settings.ENV.SERVE == "all":
    urlpatterns = [
        path("", include("legacy_adapter.intake.http.urls")),
        *urlpatterns,
        path("health", health.health),
        path("metrics", health.metrics),
        path("admin/language/", set_language, name="set_language"),
        path("admin/", admin.site.urls),
        path("", RedirectView.as_view(pattern_name="admin:index")),
    ]
