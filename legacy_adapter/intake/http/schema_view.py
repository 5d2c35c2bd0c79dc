import threading
from typing import Any

from drf_spectacular.views import SpectacularAPIView

_generating = threading.Lock()


class SchemaView(SpectacularAPIView):
    """One at a time: the generator loads its extensions lazily, and is not safe in threads."""

    def dispatch(self, *args: Any, **kwargs: Any) -> Any:
        with _generating:
            return super().dispatch(*args, **kwargs)
