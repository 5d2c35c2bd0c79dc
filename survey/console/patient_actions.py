"""The buttons on a patient's page. Each action asks for a reason, and is audited."""

from collections.abc import Callable
from dataclasses import dataclass

from django.contrib import messages
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.functional import Promise
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from inbox.access import audit, permissions
from inbox.console.pages import ReasonForm, page
from inbox.phrases import phrase
from survey.console import access, patients
from survey.models import Concern, GuestAccount
from survey.patients import accounts, changes, concerns, consents, declines, wrong_numbers

NOTHING_CHANGED = gettext_lazy("Nothing was changed: it had been done already.")


@dataclass(frozen=True)
class Action:
    permission: str
    audited_as: str
    title: Promise
    consequences: Promise
    applies_to: Callable[[GuestAccount], bool]
    run: Callable[[str], object]  # takes the patient's key


def _unlock(patient_key: str) -> None:
    if account := accounts.find_and_lock(patient_key):
        accounts.unlock_page(account)


ACTIONS = {
    "death": Action(
        "survey.record_death",
        phrase("record death"),
        gettext_lazy("Record her death"),
        gettext_lazy(
            "Her open and future surveys are closed, her links end, and she gets no more notices. "
            "The hospital gets a result for each survey that is closed."
        ),
        lambda account: not account.has_died,
        changes.record_death,
    ),
    "alive": Action(
        "survey.record_death",
        phrase("undo death"),
        gettext_lazy("She is alive"),
        gettext_lazy(
            "The surveys that her death closed are opened again and notified anew, unless they "
            "have expired. Have the hospital correct its record, or it may report her death again."
        ),
        lambda account: account.has_died,
        changes.undo_death,
    ),
    "unlock": Action(
        "survey.help_to_answer",
        phrase("unlock page"),
        gettext_lazy("Unlock her page"),
        gettext_lazy(
            "Her links take birth dates again. First make sure that it is she who asks, and that "
            "the hospital has her right birth date."
        ),
        lambda account: account.wrong_birth_dates > 0,
        _unlock,
    ),
    "right-number": Action(
        "survey.record_decline",
        phrase("confirm mobile number"),
        gettext_lazy("The number is hers after all"),
        gettext_lazy("Her open surveys are notified anew, at the same number."),
        lambda account: declines.find_refusals(declines.Addressee.of(account)).is_wrong_number,
        wrong_numbers.lift,
    ),
    "no-number": Action(
        "survey.record_decline",
        phrase("dismiss wrong number"),
        gettext_lazy("No other number is known"),
        gettext_lazy(
            "She leaves the list of patients to check. The wrong number stays blocked, so she gets "
            "no notice until she has another."
        ),
        lambda account: concerns.wrong_number_reports(account.patient_key).exists(),
        lambda patient_key: concerns.wrong_number_reports(patient_key).delete(),
    ),
}


def act(request: HttpRequest, pk: int, name: str) -> HttpResponse:
    if name not in ACTIONS:
        raise Http404
    action = ACTIONS[name]
    permissions.require(request, action.permission)
    account = access.patient_or_404(request, pk)
    if not action.applies_to(account):
        messages.warning(request, NOTHING_CHANGED)
        return redirect("admin:patient", pk)
    form = ReasonForm(request.POST or None)
    if not form.is_valid():
        return confirmation_page(request, account, action.title, action.consequences, form)
    with transaction.atomic():
        action.run(account.patient_key)
        record_in_audit_log(request, account, action.audited_as, form.cleaned_data["reason"])
    return _done(request, pk, was_changed=True)


def withdraw_consent(request: HttpRequest, pk: int) -> HttpResponse:
    permissions.require(request, "survey.record_decline")
    account, form = access.patient_or_404(request, pk), ReasonForm(request.POST or None)
    code = request.GET.get("code", "")
    if not form.is_valid():
        consequences = _(
            "It is withdrawn for all her surveys. Her answers and her notices stay. An export that "
            "rests on this consent leaves her out."
        )
        title = _("Withdraw her consent {code}").format(code=code)
        return confirmation_page(request, account, title, consequences, form)
    actor, reason = audit.web_user(request), form.cleaned_data["reason"]
    return _done(request, pk, consents.withdraw(account, code, actor, reason))


def keep_answer(request: HttpRequest, pk: int) -> HttpResponse:
    """Settle the doubt about a survey's answer, or all those of its plan. `pk` is the survey's."""
    permissions.require(request, "survey.void_response")
    survey, form = access.survey_or_404(request, pk), ReasonForm(request.POST or None)
    account = survey.recipient.account
    if not form.is_valid():
        title = _("Keep the answer to survey {number}").format(number=survey.number)
        return confirmation_page(
            request, account, title, _("It goes on counting as her own."), form
        )
    with transaction.atomic():
        of_the_order = Concern.objects.filter(assignment__subject=survey.subject)
        was_doubted, _rows = of_the_order.filter(kind=Concern.Kind.DOUBTFUL_ANSWER).delete()
        if was_doubted:
            actor, reason = audit.web_user(request), form.cleaned_data["reason"]
            audit.record(actor, phrase("keep response"), "", reason, subjects=[survey.subject])
    return _done(request, account.pk, bool(was_doubted))


def confirmation_page(
    request: HttpRequest,
    account: GuestAccount,
    title: str | Promise,
    consequences: str | Promise,
    form: ReasonForm,
    **context: object,
) -> HttpResponse:
    context |= {**patients.facts_context(account), "consequences": consequences, "form": form}
    return page(request, "survey/patient_action.html", str(title), **context)


def record_in_audit_log(
    request: HttpRequest, account: GuestAccount, action: str, reason: str, detail: str = ""
) -> None:
    subjects = accounts.surveys_of(account).values_list("subject", flat=True)
    audit.record(audit.web_user(request), action, detail, reason, subjects=subjects)


def _done(request: HttpRequest, pk: int, was_changed: bool) -> HttpResponse:
    if was_changed:
        messages.success(request, _("It is done, and in the audit log."))
    else:
        messages.warning(request, NOTHING_CHANGED)
    return redirect("admin:patient", pk)
