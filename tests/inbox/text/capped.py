"""Reads each file that it is given in a process of its own, under caps on memory and CPU time.

The caps are on top of what reading the first file took. For each other file it prints a line of
JSON: the outcome, the cost, and the parts that were parsed.
"""

import json
import os
import resource
import sys
import time
from pathlib import Path
from unittest import mock

import psutil

from inbox.text import tables
from inbox.text.cells import UnreadableFile
from inbox.text.xlsx.package import Package

SECONDS = 20  # only to stop a runaway, however slow the machine is
BYTES = 100 * 10**6


def outcome(file):
    try:
        table = tables.read(file.read_bytes(), "utf-8", {"a", "b"}.issubset, "a and b")
    except UnreadableFile as refusal:
        return str(refusal)
    return f"{len(table.rows)} rows"


def report(file):
    before = psutil.Process().memory_info()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_AS, (before.vms + BYTES,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS,) * 2)
    with mock.patch.object(Package, "parse", autospec=True, side_effect=Package.parse) as parse:
        said = outcome(file)
    parsed = [Path(call.args[1]).stem for call in parse.call_args_list]
    grown = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 - before.rss
    cost = {"seconds": round(time.process_time(), 2), "MB": max(0, grown) // 10**6}
    print(json.dumps({"file": file.name, **cost, "outcome": said, "parsed": parsed}), flush=True)


if __name__ == "__main__":
    small, *files = map(Path, sys.argv[1:])
    outcome(small)
    for file in files:
        if not os.fork():
            report(file)
            sys.exit()
        os.wait()
