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
ADDING = "\\set n random(1, 999999999999)\nBEGIN;\n{LOCK};\n{ADD};\nCOMMIT;"
DRAINING = "BEGIN;\n{CLAIM} \\gset\n{LOCK};\n{END};\n{PROMOTE};\n{effects}COMMIT;"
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
    **dict.fromkeys(("payload", "reading", "reference"), BYTES),
    **dict.fromkeys(("uses_attempt", "lease_lost"), "false"),
    **dict.fromkeys(("wait", "outage_since", "reason", "quoted"), "NULL"),
    **dict.fromkeys(("phrases", "history_phrases"), "NULL"),
)


def rates(lab: Lab) -> dict[str, float]:
    database = lab.fresh()
    statements = json.loads(lab.run(database, "ours", "statements"))
    lab.flush()
    new = VALUES | dict.fromkeys(("subject", "owner_key", "sender_key"), "md5(:n::text)")
    claimed = VALUES | {"subject": ":subject", "id": ":id", "token": ":claim_token"}
    adding = ADDING.format(**statements) % new
    draining = DRAINING.format(**statements, effects=f"{EFFECT};\n" * 4) % claimed
    intake = _pgbench(lab, database, adding, clients=8, each=1000)
    lab.sql(database, "ANALYZE")
    return {
        "intake": intake,
        "drain_many": _pgbench(lab, database, draining, engine.PROCESSES, 1500),
    }


def _pgbench(lab: Lab, database: str, script: str, clients: int, each: int) -> float:
    options = ["--no-vacuum", "--file=-", "--protocol=prepared"]
    options += [f"--client={clients}", f"--transactions={each}"]
    command = [programs.path_of("pgbench"), *options, lab.url(database)]
    report = subprocess.check_output(command, input=script, text=True)
    return float(re.findall(r"tps = ([\d.]+)", report)[0])
