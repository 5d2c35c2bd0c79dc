"""Spans, metrics, logs and alerts of real forked processes, with secrets planted in them."""

import json
import re
import shutil
import subprocess
import threading
from contextlib import suppress
from http.server import ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from prometheus_client.parser import text_string_to_metric_families

from testbed.stack import KEY, stop
from testbed.waiting import eventually
from tests.inbox.telemetry.scenario import (
    TRACE_ID,
    CarelessClient,
    Sink,
    go_through_errors_and_success,
)

RULES = Path(__file__).parents[3] / "deploy" / "alert-rules.yml"
EXPECTED_SAMPLES = {
    ("rows", "COMPLETED", "registration"): 1,
    ("rows", "DEAD", "registration"): 1,
    ("intake_requests_total", "200", "accepted"): 2,
    ("intake_requests_total", "400", "refused"): 1,
    ("intake_seconds_bucket", "+Inf"): 4,
    ("end_to_end_seconds_count", "registration"): 1,
    ("call_seconds_count", "answered", "consents", "lookups"): 2,
    ("lookup_cache_total", "consents", "hit"): 1,
    ("breaker_open", "lookups"): 0,
}


@pytest.fixture(scope="module")
def outputs(installs):
    sink = ThreadingHTTPServer(("127.0.0.1", 0), Sink)
    sink.bodies = {"/v1/traces": [], "/alerts": []}
    threading.Thread(target=sink.serve_forever, daemon=True).start()
    with installs.migrated(
        OTEL_EXPORTER_OTLP_ENDPOINT=f"http://127.0.0.1:{sink.server_port}",
        OTEL_BSP_SCHEDULE_DELAY="600000",  # so that only a flush at shutdown sends them
        ALERT_URLS=f"json://127.0.0.1:{sink.server_port}/alerts",
        HOSPITAL_CLIENT=f"{CarelessClient.__module__}.CarelessClient",
        HOSPITAL_TOKEN="PLANTED-TOKEN",
        INBOX_MAX_ATTEMPTS="2",
        LOG_LEVEL="DEBUG",
    ) as stack:
        link = go_through_errors_and_success(stack.up(), sink)
        with suppress(TimeoutError):  # each process hands its counts in by itself
            eventually(lambda: samples_of(stack.http.get("/metrics").text) == EXPECTED_SAMPLES)
        metrics = stack.http.get("/metrics").text
        secrets = [KEY, "simulated-secret", "simulated-app", link.rpartition("/")[2], "00004321"]
        secrets += re.findall(r"=(\w+)", (stack.home / "secrets.env").read_text())
        secrets += [
            re.search(r":(\w+)@", stack.setting(url))[1] for url in ("DATABASE_URL", "REDIS_URL")
        ]
        stack.sql("ALTER TABLE survey_response RENAME TO broken")
        assert stack.http.get(link).status_code == 500
        assert stack.read_response("PLANTED-SURVEY").status_code == 503
        stop(stack.process)
        log = stack.log.read_text() + (stack.home / "postgres.log").read_text()
    sink.shutdown()
    spans = [
        span
        for body in sink.bodies["/v1/traces"]
        for resource in ExportTraceServiceRequest.FromString(body).resource_spans
        for scope in resource.scope_spans
        for span in scope.spans
    ]
    alerts = [body.decode() for body in sink.bodies["/alerts"]]
    return SimpleNamespace(log=log, metrics=metrics, spans=spans, alerts=alerts, secrets=secrets)


def samples_of(metrics):
    samples = {
        (sample.name.removeprefix("survey_inbox_"), *sorted(sample.labels.values())): sample.value
        for family in text_string_to_metric_families(metrics)
        for sample in family.samples
    }
    return {key: samples.get(key) for key in EXPECTED_SAMPLES}


def test_one_trace_runs_from_the_senders_request_past_a_requeue_to_the_notice(outputs):
    ours = [span for span in outputs.spans if span.trace_id.hex() == TRACE_ID]
    names = [span.name for span in ours]
    assert names.count("attempt registration") == 3
    assert set(names) >= {
        "intake",
        "lookup survey",
        "lookups survey",
        "lookups consents",
        "registration",
        "results report",
        "notices send",
        "store response",
    }
    known = {span.span_id.hex() for span in ours} | {"00f067aa0ba902b7"}
    assert {span.parent_span_id.hex() for span in ours} <= known
    cache = {
        each.value.string_value for span in ours for each in span.attributes if each.key == "cache"
    }
    assert cache == {"hit", "miss"}


def test_metrics_add_up_across_processes(outputs):
    assert samples_of(outputs.metrics) == EXPECTED_SAMPLES


def test_logs_are_json_with_the_message_attempt_and_trace(outputs):
    entries = [json.loads(line) for line in outputs.log.splitlines() if line.startswith("{")]
    [dead] = [each for each in entries if each["message"] == "DEAD: Form LATER is not registered"]
    assert (dead["message_id"], dead["attempt"], dead["trace_id"]) == (1, 2, TRACE_ID)
    assert "Internal Server Error: /s/…" in [each["message"] for each in entries]


def test_no_output_holds_a_patients_data_a_key_or_a_token(outputs):
    everything = "\n".join(
        [outputs.log, outputs.metrics, *outputs.alerts, *map(str, outputs.spans)]
    )
    assert "Unexpected ValueError" in everything
    assert [
        secret for secret in ("PLANTED", "0000-4321", *outputs.secrets) if secret in everything
    ] == []


def test_the_alert_rules_use_only_metrics_that_exist(outputs):
    used = set(re.findall(r"survey_inbox_\w+", RULES.read_text()))
    assert len(used) > 5
    assert used <= set(re.findall(r"^survey_inbox_\w+", outputs.metrics, re.MULTILINE))


@pytest.mark.skipif(not shutil.which("promtool"), reason="promtool is not on PATH")
def test_promtool_accepts_the_rules_and_the_metrics(outputs):
    assert subprocess.run(["promtool", "check", "rules", RULES]).returncode == 0
    check = subprocess.run(["promtool", "check", "metrics"], input=outputs.metrics, text=True)
    assert check.returncode == 0
