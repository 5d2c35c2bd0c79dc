"""Each row of the report: contenders in turns, then medians and a ratio of which more is better."""

import json
import sys
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks import engine, floor, forms, product, scale
from benchmarks.lab import Lab
from testbed import releases

Rows = Iterator[tuple[str, dict[str, Any]]]

BEFORE_PROFILES = "fcf34ab"  # version 1.2.0
DRAIN_MANY, DRAIN_ONE = (3000, 3000), (1000, 1)  # messages, and their subjects


def row(ours: float, baseline: float, unit: str, **more: object) -> dict[str, Any]:
    ratio = ours / baseline if unit == "/s" else baseline / ours
    figures = {"ours": round(ours, 2), "baseline": round(baseline, 2), "ratio": round(ratio, 2)}
    return {**figures, "unit": unit, **more}


def against_peers(rounds: int, turns: Mapping[str, Callable[[], float]]) -> dict[str, Any]:
    peers = in_turns(rounds, turns)
    ours = peers.pop("ours")
    return row(ours, max(peers.values()), "/s", peers=peers)


def figures_in_turns(
    rounds: int, turns: Mapping[str, Callable[[], product.Figures]]
) -> dict[str, product.Figures]:
    results: dict[str, list[product.Figures]] = {name: [] for name in turns}
    for _ in range(rounds):
        for name, turn in turns.items():
            results[name].append({what: round(figure, 1) for what, figure in turn().items()})
            print(f"  {name}: {results[name][-1]}", file=sys.stderr)
    return {
        name: {what: median(each[what] for each in all_rounds) for what in all_rounds[0]}
        for name, all_rounds in results.items()
    }


def in_turns(rounds: int, turns: Mapping[str, Callable[[], float]]) -> dict[str, float]:
    def as_figures(turn: Callable[[], float]) -> product.Figures:
        return {"rate": turn()}

    wrapped = {name: partial(as_figures, turn) for name, turn in turns.items()}
    return {name: each["rate"] for name, each in figures_in_turns(rounds, wrapped).items()}


def whole_job(lab: Lab, rounds: int) -> Rows:
    turns = {
        "ours": partial(product.dispatches, lab.source),
        "last release": partial(product.dispatches, lab.at_commit(releases.LAST).source),
        "slow neighbours": partial(product.dispatches, lab.source, neighbour_seconds=0.2),
    }
    parts = figures_in_turns(rounds, turns)
    ours, last, slow = parts.values()
    yield "whole_job", row(ours["rate"], last["rate"], "/s", parts=parts)
    yield "slow_neighbours", row(slow["rate"], ours["rate"], "/s")
    yield "whole_stack", row(ours["MB"], last["MB"], "MB")


def answering(lab: Lab, rounds: int) -> Rows:
    turns = {
        "ours": partial(product.answering, lab.source),
        "last release": partial(product.answering, lab.at_commit(releases.LAST).source),
    }
    parts = figures_in_turns(rounds, turns)
    yield "answering", row(parts["ours"]["rate"], parts["last release"]["rate"], "/s", parts=parts)


def judging(lab: Lab, rounds: int) -> Rows:
    """Compare 500 questions with 50. A form that is refused as too slow takes for ever."""

    def milliseconds(at: Lab, questions: int) -> float:
        file, script = lab.folder / "form.json", Path(__file__).with_name("judging.py")
        file.write_bytes(forms.with_rules(questions))
        return float(json.loads(at.run_script(at.fresh(), script, str(file))) or "inf")

    def turn(at: Lab) -> product.Figures:
        return {str(questions): milliseconds(at, questions) for questions in (50, 500)}

    labs = {"ours": lab, "last release": lab.at_commit(releases.LAST)}
    parts = figures_in_turns(rounds, {name: partial(turn, each) for name, each in labs.items()})
    yield "judging", row(parts["ours"]["50"], parts["last release"]["50"], "ms", parts=parts)
    yield "judging: 500 against 50", row(parts["ours"]["500"], parts["ours"]["50"], "ms")


def campaign(lab: Lab, rounds: int) -> Rows:
    first_release = releases.unpack(releases.FIRST, lab.folder)
    turns = {
        "ours": partial(product.campaign, lab.source, 20_000),
        "first release": partial(product.campaign, first_release, 500),  # 20,000 take over an hour
    }
    parts = figures_in_turns(rounds, turns)
    yield "campaign", row(parts["ours"]["rate"], parts["first release"]["rate"], "/s", parts=parts)


def drain_many(lab: Lab, rounds: int) -> Rows:
    yield "drain_many", against_peers(rounds, _drains(lab, *DRAIN_MANY, engine.MANY_SUBJECTS))


def drain_one(lab: Lab, rounds: int) -> Rows:
    yield "drain_one", against_peers(rounds, _drains(lab, *DRAIN_ONE, engine.ONE_SUBJECT))


def _drains(
    lab: Lab, count: int, subjects: int, tunings: Mapping[str, dict[str, float]]
) -> dict[str, Callable[[], float]]:
    return {
        name: partial(engine.drain, lab, name, count, subjects, tuning)
        for name, tuning in tunings.items()
    }


def intake(lab: Lab, rounds: int) -> Rows:
    turns = {name: partial(engine.intake, lab, name) for name in engine.STORED}
    yield "intake", against_peers(rounds, turns)


def built_in(lab: Lab, rounds: int) -> Rows:
    labs = {"ours": lab, "before profiles": lab.at_commit(BEFORE_PROFILES)}
    turns = {name: partial(engine.intake, each, "ours") for name, each in labs.items()}
    rates = in_turns(3 * rounds, turns)  # the two differ by less than one round does from the next
    yield "built_in", row(rates["ours"], rates["before profiles"], "/s")


def batch(lab: Lab, rounds: int) -> Rows:
    batches = partial(engine.intake_under_a_profile, lab, "web", count=10_000)
    sizes = {str(size): partial(batches, size) for size in (250, 1000, 2000)}
    rates = in_turns(rounds, {"single": partial(engine.intake, lab, "ours"), **sizes})
    yield "batch", row(rates["1000"], rates["single"], "/s")
    yield "batch_linear", row(rates["2000"], rates["250"], "/s")


def mllp(lab: Lab, rounds: int) -> Rows:
    turns = {
        "MLLP": partial(engine.intake_under_a_profile, lab, "mllp", size=1, count=2000),
        "HTTP, with ids": partial(engine.intake_under_a_profile, lab, "web", size=1, count=2000),
        "HTTP, built in": partial(engine.intake, lab, "ours", count=2000, connections=1),
    }
    rates = in_turns(rounds, turns)
    yield "mllp", row(rates.pop("MLLP"), max(rates.values()), "/s", parts=rates)


def vs_sync(lab: Lab, rounds: int) -> Rows:
    seconds = product.against_synchronous(rounds)
    yield (
        "accept_vs_sync",
        row(seconds["answer"] * 1000, seconds["synchronous answer"] * 1000, "ms"),
    )
    yield "burst_vs_sync", row(seconds["burst"], seconds["synchronous burst"], "s")


def at_scale(lab: Lab, rounds: int) -> Rows:
    large = _large_database(lab)
    drain = partial(engine.drain, lab, "ours", *DRAIN_MANY, {})
    rates = in_turns(
        rounds,
        {
            "intake, large": partial(scale.intake, lab, large),
            "intake, empty": partial(engine.intake, lab, "ours"),
            "drain, large": partial(drain, large),
            "drain, empty": drain,
        },
    )
    parts = {
        name: row(rates[f"{name}, large"], rates[f"{name}, empty"], "/s")
        for name in ("intake", "drain")
    }
    yield "at_scale", {**min(parts.values(), key=lambda part: part["ratio"]), "parts": parts}


def screens(lab: Lab, rounds: int) -> Rows:
    small = scale.screens(lab, scale.fill(lab, "small", finished=9000, held=1000))
    for name, milliseconds in scale.screens(lab, _large_database(lab)).items():
        yield f"screen: {name}", row(milliseconds, small[name], "ms")


def uptake(lab: Lab, rounds: int) -> Rows:
    small, large = (scale.uptake(lab, surveys) for surveys in (10_000, 1_000_000))
    for query in large:
        yield f"uptake: {query}", row(large[query], small[query], "ms")


def record(lab: Lab, rounds: int) -> Rows:
    small, large = (scale.record(lab, surveys) for surveys in (10_000, 1_000_000))
    for page in large:
        yield f"record: {page}", row(large[page], small[page], "ms")


def export(lab: Lab, rounds: int) -> Rows:
    turns = {
        "ours": partial(scale.exports, lab, 100_000),
        "last release": partial(scale.exports, lab.at_commit(releases.LAST), 100_000),
        "a tenth": partial(scale.exports, lab, 10_000),
    }
    ours, last, tenth = figures_in_turns(rounds, turns).values()
    for ending in scale.ENDINGS:
        yield f"export: {ending}", row(ours[f"{ending}, s"], last[f"{ending}, s"], "s")
        yield f"export: {ending}, memory", row(ours[f"{ending}, MB"], tenth[f"{ending}, MB"], "MB")


def purge(lab: Lab, rounds: int) -> Rows:
    large = _large_database(lab)
    turns = {
        "purging": partial(scale.intake_during_purge, lab, large),
        "idle": partial(scale.intake, lab, large),
    }
    rates = in_turns(rounds, turns)
    yield "intake_during_purge", row(rates["purging"], rates["idle"], "/s")


def two_nodes(lab: Lab, rounds: int) -> Rows:
    rates = product.nodes(rounds)
    yield "two_nodes", row(median(rates["two"]), median(rates["one"]), "/s")


def memory(lab: Lab, rounds: int) -> Rows:
    early, late = product.memory(lab.source).values()
    for name in late:
        yield f"memory: {name}", row(late[name], early[name], "MB")


def postgres_floor(lab: Lab, rounds: int) -> Rows:
    floors = [floor.rates(lab) for _ in range(rounds)]
    ours = in_turns(
        rounds,
        {
            "intake": partial(engine.intake, lab, "ours"),
            "drain_many": partial(engine.drain, lab, "ours", *DRAIN_MANY, {}),
        },
    )
    for name, rate in ours.items():
        yield f"floor: {name}", row(rate, median(each[name] for each in floors), "/s")


def handler_alone(lab: Lab, rounds: int) -> Rows:
    """Time the handler with no queue, which shows how far any queue could beat the best peer."""
    for name, size, peer, tunings in (
        ("drain_many", DRAIN_MANY, "pgqueuer", engine.MANY_SUBJECTS),
        ("drain_one", DRAIN_ONE, "procrastinate", engine.ONE_SUBJECT),
    ):
        turns = _drains(lab, *size, {"ours": {}, "handler_alone": {}, peer: tunings[peer]})
        rates = in_turns(rounds, turns)
        figures = row(rates["ours"], rates["handler_alone"], "/s", parts=rates)
        yield f"handler alone: {name}", figures


def _large_database(lab: Lab) -> str:
    if not lab.sql("postgres", "SELECT 1 FROM pg_database WHERE datname = 'large'"):
        scale.fill(lab, "large", finished=1_000_000, held=100_000)
    return "large"


USUAL = [
    whole_job,
    answering,
    judging,
    campaign,
    drain_many,
    drain_one,
    intake,
    built_in,
    batch,
    mllp,
    vs_sync,
    at_scale,
]
EXTRA = [screens, uptake, record, export, purge, postgres_floor, handler_alone, two_nodes, memory]
