"""PostgreSQL's own floor: pgbench on the ledger's statements, with no Python in between."""

import json
import re
import subprocess
from collections import defaultdict

from benchmarks import engine
from benchmarks.lab import Lab
from standalone import programs

EFFECT = (
    "INSERT INTO benchmarks_effect (subject, sequence, part) VALUES ('s', 1, 1) RETURNING id, at"
)
BYTES = f"'\\x{'ab' * 200}'"
VALUES = defaultdict(
    lambda: "''",
    box="'inbox'",
    topic="'registration'",
    status="'COMPLETED'",
    outcome="'COMPLETED'",
    calls="'[]'",
    lease="interval '120 s'",
    delay="interval '0'",
    **dict.fromkeys(("payload", "reference"), BYTES),
    **dict.fromkeys(("charged", "lease_lost"), "false"),
    **dict.fromkeys(("wait", "outage_since", "reason", "quoted"), "NULL"),
)


def rates(lab: Lab) -> dict[str, float]:
    database = lab.fresh()
    statements = json.loads(lab.run(database, "ours", "statements"))
    lab.settle()
    new = VALUES | dict.fromkeys(("subject", "owner_key", "sender_key"), "md5(:n::text)")
    adding = ("\\set n random(1, 999999999999)\n{LOCK} \\; {ADD};".format(**statements)) % new
    claimed = VALUES | {"subject": "':subject'", "id": ":id", "token": "':claim_token'"}
    draining = (
        "{CLAIM} \\gset\nBEGIN;\n{LOCK} \\; {END} \\; {PROMOTE};\n".format(**statements) % claimed
    )
    draining += f"{EFFECT};\n" * 4 + "COMMIT;"
    intake = _pgbench(lab, database, adding, clients=8, each=1000)
    lab.sql(database, "ANALYZE")
    return {
        "intake": intake,
        "drain_many": _pgbench(lab, database, draining, engine.PROCESSES, 1500),
    }


def _pgbench(lab: Lab, database: str, script: str, clients: int, each: int) -> float:
    options = ["--no-vacuum", "--file=-", f"--client={clients}", f"--transactions={each}"]
    command = [programs.path_of("pgbench"), *options, lab.url(database)]
    report = subprocess.check_output(command, input=script, text=True)
    return float(re.findall(r"tps = ([\d.]+)", report)[0])
