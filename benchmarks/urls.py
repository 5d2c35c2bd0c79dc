import os
from importlib import import_module

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from config.urls import urlpatterns as product_patterns

contender = import_module(f"benchmarks.contenders.{os.environ.get('CONTENDER', 'ours')}")


class PeerIntake(APIView):
    """The least that a peer needs: no key, no validation and no encryption."""

    def post(self, request: Request) -> Response:
        contender.enqueue(request.data)
        return Response({"status": "RECEIVED"})


urlpatterns = [path("api/peer", PeerIntake.as_view()), *product_patterns]
