"""Every name that a release offered to programs is still there."""

import json
import re
from functools import reduce
from importlib import import_module

import pytest

from tests.releases import format_1, names

RELEASED = json.loads((format_1.FOLDER / "names.json").read_text())
# These still take the released keyword. The release's script.py passes it, in test_programs.py.
RENAMED = {"survey.registration:Dispatch": ("dispatch_id", "reference")}


def takes_the_same_calls(old, new):
    """Both are as `names.parameters_of` writes them. A parameter may be added, with a default."""
    (old_placed, old_named), (new_placed, new_named) = (
        [part.replace(",", " ").split() for part in text.partition("*")[::2]] for text in (old, new)
    )
    required = {name for name in new_placed + new_named if not name.endswith("=")}

    def bare(parameters):
        return [name.rstrip("=") for name in parameters]

    return (
        bare(new_placed[: len(old_placed)]) == bare(old_placed)
        and set(bare(old_named)) <= set(bare(new_placed + new_named))
        and required <= set(old_placed + old_named)
    )


@pytest.mark.parametrize(
    ("new", "is_kept"),
    [
        ("a, b=, *, c=", True),
        ("a=, b=, d=, *, c=, e=", True),
        ("a, b, *, c=", False),
        ("b=, a=, *, c=", False),
        ("a, x=, *, c=", False),
        ("a, b=", False),
        ("a, b=, *, c=, d", False),
    ],
)
def test_the_comparison_sees_each_kind_of_break(new, is_kept):
    assert takes_the_same_calls("a, b=, *, c=", new) == is_kept


def test_public_functions_and_classes_take_the_same_calls():
    broken = {}
    for name, old in RELEASED["python"].items():
        module, path = name.split(":")
        new = names.parameters_of(reduce(getattr, path.split("."), import_module(module)))
        if name in RENAMED:
            new = new.replace(*RENAMED[name])
        if old is not None and not takes_the_same_calls(old, new):
            broken[name] = (old, new)
    assert broken == {}


def one_per_app(lines):
    """The admin names all apps that have screens in a single route, and an app may be added."""
    return {
        line.replace(apps[0], app) if apps else line
        for line in lines
        for apps in [re.search(r"(?<=<app_label>)[\w|]+", line)]
        for app in (apps[0].split("|") if apps else [""])
    }


def test_routes_commands_flags_settings_tasks_topics_and_meters_are_still_there():
    assert one_per_app(RELEASED["others"]) - one_per_app(names.others()) == set()
