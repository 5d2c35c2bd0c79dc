"""python -m simulator: a stand-in for the hospital and its AlimTalk provider."""

import argparse
import os
import sys
import threading

import httpx

from simulator import burst, lives, patients
from simulator.server import Simulator


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m simulator", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    serve = commands.add_parser("serve", help="answer lookups, take results and notices")
    serve.add_argument("--port", type=int, default=8100)
    serve.add_argument("--speed", type=float, default=1, help="a factor on the lookups' latency")
    serve.add_argument("--patients", action="store_true", help="some sample patients answer")
    send = commands.add_parser("burst", help="post messages, with the key in $INTAKE_KEY")
    send.add_argument("url", help="intake's address")
    send.add_argument("--count", type=int, default=273)
    send.add_argument("--unknown", type=int, default=29, help="how many name an unknown form")
    send.add_argument("--prefix", default="DEMO", help="another prefix makes another burst")
    send.add_argument(
        "--flawed", action="store_true", help="the last has an ambiguous date; one more has no form"
    )
    send.add_argument("--cardiology", action="store_true", help="two belong to the group CARD")
    send.add_argument(
        "--lives", metavar="URL", help="the simulator's address; seven more patients then change"
    )
    options = parser.parse_args()

    if options.command == "serve":
        _serve(options)
    else:
        _send_burst(options)


def _serve(options: argparse.Namespace) -> None:
    simulator = Simulator(options.port, options.speed)
    if options.patients:
        threading.Thread(target=patients.play, args=[simulator], daemon=True).start()
    simulator.serve_forever()


def _send_burst(options: argparse.Namespace) -> None:
    messages = burst.messages(options.count, options.unknown, options.prefix)
    key = os.environ.get("INTAKE_KEY", "")
    if options.flawed:
        messages[-1]["sendDtm"] = "03/01/2030 09:00"
    if options.cardiology:
        for number in patients.OF_CARDIOLOGY:
            messages[min(number, len(messages)) - 1]["srvyNo"] = "CARD1"
    try:
        burst.send(options.url, key, messages)
        if options.flawed:
            burst.send_without_form(options.url, key, options.prefix)
        if options.lives:
            lives.play(options.url, key, options.lives, options.prefix)
    except httpx.HTTPError as error:
        sys.exit(f"The burst stopped: {error}")


main()
