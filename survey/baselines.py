"""A patient's earlier answers, against which a mark such as `pain+2` measures a change."""

from collections.abc import Iterable

from survey.models import Assignment, Questionnaire, Response
from survey.questions.marks.scales import History, Scales
from survey.questions.marks.urgency import Baseline, Markable


def find(survey: Assignment, version: Questionnaire, marks: Iterable[str]) -> dict[str, Baseline]:
    """Look through the patient's other responses to the survey's form, under any order."""
    changes = filter(None, map(Markable(version.questions).change, marks))
    names = {change.name for change in changes}
    if not names:
        return {}
    earlier = Response.objects.filter(
        assignment__recipient__account=survey.recipient.account_id,
        assignment__form=survey.form_id,
        voided_at=None,
        content__isnull=False,
    ).exclude(assignment=survey)
    scales, history = {version.pk: Scales(version.questions)}, History(names)
    for response in sorted(earlier, key=lambda response: response.submitted_at):
        if response.questionnaire_id not in scales:
            scales[response.questionnaire_id] = Scales(response.questionnaire.questions)
        history.add(scales[response.questionnaire_id], response.content)
    return history.baselines_for(scales[version.pk])
