"""The console follows the browser, or the switch. No other route does.

A hospital's system may send Accept-Language too, and its answers must not change with that.
"""

from django.conf import settings
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.middleware.locale import LocaleMiddleware
from django.utils import translation


def is_for_the_console(request: HttpRequest) -> bool:
    return request.path_info.startswith("/admin/") and settings.ENV.SERVE == "all"


class ConsoleLanguage(LocaleMiddleware):
    async_capable = False

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        if not is_for_the_console(request):
            return self.get_response(request)  # type: ignore[return-value]
        try:
            return super().__call__(request)  # type: ignore[return-value]
        finally:
            translation.deactivate()  # the thread goes on to other requests
