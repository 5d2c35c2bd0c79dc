"""The product's settings, plus the peers. All contenders share the server and the middleware."""

from config.settings import *  # noqa: F403
from config.settings import INSTALLED_APPS

INSTALLED_APPS = [*INSTALLED_APPS, "procrastinate.contrib.django", "benchmarks"]
ROOT_URLCONF = "benchmarks.urls"
