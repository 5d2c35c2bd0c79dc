import threading
from typing import Any

from drf_spectacular.views import SpectacularAPIView

_generating = threading.Lock()


class SchemaView(SpectacularAPIView):
    """Serves one request at a time, because the generator is not thread-safe."""

    def dispatch(self, *args: Any, **kwargs: Any) -> Any:
        with _generating:
            return super().dispatch(*args, **kwargs)
