"""Measures the product beside its peers, on one PostgreSQL, in turns."""

import argparse
import json
import sys
from pathlib import Path

from benchmarks import chart, lab, rows


def main() -> None:
    known = {measure.__name__: measure for measure in (*rows.USUAL, *rows.EXTRA)}
    known |= dict.fromkeys(("slow_neighbours", "whole_stack"), rows.whole_job)
    parser = argparse.ArgumentParser(prog="bin/bench", description=__doc__)
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=known, help="these, not the usual ones")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg", help="also draw the peers' rows")
    options = parser.parse_args()

    report: dict[str, dict] = {}
    with lab.opened() as servers:
        for measure in dict.fromkeys(known[name] for name in options.only or ()) or rows.USUAL:
            print(f"{measure.__name__} ...", file=sys.stderr)
            for key, row in measure(servers, options.rounds):
                print(f"  {key}: {row}", file=sys.stderr)
                report[key] = row
    if options.chart:
        options.chart.write_text(chart.as_svg(report))
    if options.json:
        print(json.dumps(report, indent=2))
        return
    print(f"{'':<28}{'ours':>10}{'baseline':>10}{'':<4}{'ratio':>7}")
    for key, row in report.items():
        figures = f"{row['ours']:>10}{row['baseline']:>10} {row['unit']:<3}{row['ratio']:>7}"
        peers = ", ".join(f"{name} {rate:.0f}" for name, rate in row.get("peers", {}).items())
        print(f"{key:<28}{figures}  {peers}".rstrip())


main()
