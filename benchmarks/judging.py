"""Judging a Send, in a process of its own: `FILE`. It prints the milliseconds, or the refusal.

It is run by its path, so that an earlier release on PYTHONPATH can be the product.
"""

import gc
import json
import os
import statistics
import sys
import time
from pathlib import Path
from typing import Any

import django

SENDS = 9


def judge(definition: Any, ticks: dict[str, list[str]]) -> Any:
    from survey.questions import answering

    if hasattr(answering, "fill_in"):  # version 1.7.0
        return answering.fill_in(definition, lambda item: ticks.get(item.link_id, []))
    from survey.questions.answering import judging

    return judging.from_fields(definition, ticks)


def main(file: str) -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "benchmarks.settings"
    django.setup()
    from survey.catalogue.versions import import_questionnaire
    from survey.models import Form, Questionnaire

    form = Form.objects.create(code="RULES", title="A form with rules")
    try:
        import_questionnaire(form, Path(file).read_bytes())
    except Exception as refusal:
        if "takes too long" not in str(refusal):
            raise
        print(json.dumps(None))
        return

    gc.freeze()  # as the web does at its start
    times = []
    for _ in range(SENDS):
        version = Questionnaire.objects.get(form=form)  # afresh, so that parsing it counts too
        questions = len(version.definition["items"])
        # A quarter of the rules hide their questions. The last question is left blank, which
        # is the costly case: the form is then also judged with the blank filled in three ways.
        ticks = {f"q{number}": [str(number % 4)] for number in range(questions - 1)}
        started = time.process_time()
        sheet = judge(version.questions, ticks)
        times.append(1000 * (time.process_time() - started))
        if sheet.failures:
            print(json.dumps(None))
            return
        if sheet.unanswered != [f"q{questions - 1}"]:
            raise RuntimeError(f"These count as blank: {sheet.unanswered}")
    print(json.dumps(statistics.median(times)))


if __name__ == "__main__":
    main(*sys.argv[1:])
