"""The names that programs can rely on. A release records them, and today's code must have them."""

import inspect
import re
from importlib import import_module

from django.core.management import BaseCommand, get_commands, load_command_class
from django.urls import URLResolver, get_resolver

from config.celery import app
from config.environment import Environment
from inbox.outbound.service import SERVICES
from inbox.telemetry.meters import METERS
from inbox.topics import TOPICS

APPS = ("config", "inbox", "legacy_adapter", "standalone", "survey")
NOT_OURS = re.compile("_|model_config|DoesNotExist|MultipleObjects|get_(next|previous)_by_")
# Public are these modules' functions and classes, and the constants listed.
MODULES = {
    "config.cli": [],
    "inbox.crypto.fields": [],
    "inbox.errors": [],
    "inbox.intake": [],
    "inbox.ledger": [],
    "inbox.models": [],
    "inbox.outbound.http": [],
    "inbox.outbound.service": ["SERVICES"],
    "inbox.requeue": [],
    "inbox.retention": ["RULES"],
    "inbox.sweep": [],
    "inbox.topics": ["Effect", "Reference", "TOPICS"],
    "inbox.worker": ["DATABASE_AWAY"],
    "legacy_adapter.hospital": ["CONSENTS", "SURVEY"],
    "survey.models": [],
    "survey.notices.nhn": [],
    "survey.notices.provider": ["NHN_ALIMTALK", "SERVICE"],
    "survey.registration": [],
    "survey.responses": [],
}


def in_use():
    return {
        "python": {
            f"{name}:{path}": parameters
            for name in MODULES
            for path, parameters in _public_names(import_module(name))
        },
        "others": others(),
    }


def others():
    """Lines such as `command up --demo`."""
    app.loader.import_default_modules()
    lines = [f"route {route}" for route in _routes(get_resolver())]
    lines += [f"setting {name}" for name in Environment.model_fields]
    lines += [f"task {name}" for name in app.tasks if name.startswith(APPS)]
    lines += [f"topic {name}" for name in TOPICS]
    lines += [f"service {name}" for name in SERVICES if name != "alerts"]  # only with ALERT_URLS
    lines += [f"meter {meter.name} {' '.join(meter.labels)}".strip() for meter in METERS]
    for name, owner in get_commands().items():
        if owner in APPS:
            flags = _flags(load_command_class(owner, name)) - _flags(BaseCommand())
            lines += [f"command {name} {flag}".strip() for flag in ("", *flags)]
    return sorted(lines)


def _flags(command):
    return set(command.create_parser("", "")._option_string_actions)


def _routes(resolver):
    for each in resolver.url_patterns:
        for rest in _routes(each) if isinstance(each, URLResolver) else [""]:
            yield f"{each.pattern}{rest}"


def _public_names(module):
    for name, thing in vars(module).items():
        is_own = f"{getattr(thing, '__module__', '')}.".startswith(f"{module.__name__}.")
        if name in MODULES[module.__name__]:
            yield name, None
        elif is_own and callable(thing) and not name.startswith("_"):
            yield name, parameters_of(thing)
            for member in vars(thing) if inspect.isclass(thing) else []:
                if not NOT_OURS.match(member):
                    yield f"{name}.{member}", parameters_of(getattr(thing, member))


def parameters_of(thing):
    """As `cause, detail=, *, quoted=`; None unless it is a function or a constructor of ours."""
    function = thing.__init__ if inspect.isclass(thing) else thing
    if not inspect.isroutine(function) or not getattr(function, "__module__", "").startswith(APPS):
        return None
    words = []
    for parameter in inspect.signature(thing).parameters.values():
        if parameter.kind == parameter.KEYWORD_ONLY and "*" not in words:
            words.append("*")
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            words.append(parameter.name + ("" if parameter.default is parameter.empty else "="))
    return ", ".join(words)
