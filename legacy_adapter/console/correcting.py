"""The screen "Correct and resubmit"."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _

from inbox.access import audit, permissions
from inbox.console import confirmation, wording
from inbox.console.pages import page
from inbox.errors import BusinessError
from inbox.models import Message, Status
from inbox.phrases import phrase, worded
from legacy_adapter.console.correction_forms import AgreementForm, DispatchForm
from legacy_adapter.intake import handler
from legacy_adapter.repairs import correction
from survey.console import access


def correct(request: HttpRequest, pk: int) -> HttpResponse:
    permissions.require(request, permissions.VIEW, permissions.MEND, permissions.REVEAL)
    row = get_object_or_404(Message, pk=pk, topic=handler.TOPIC.name)
    access.require_survey(request, row.subject)
    try:
        return _correct(request, row)
    except correction.NoLongerDead:
        row = get_object_or_404(Message, pk=pk)
        messages.warning(request, _describe_fate(row))
    except BusinessError as unreadable:
        words = phrase(
            "Nothing was done. {cause}: {reason}", cause=unreadable.cause, reason=unreadable.reason
        )
        messages.error(request, worded(words))
    return redirect("admin:timeline", row.subject)


def _correct(request: HttpRequest, row: Message) -> HttpResponse:
    data = request.POST.copy() if request.method == "POST" else None
    died_at = row.finished_at.isoformat() if row.finished_at else ""
    has_died_again = data is not None and data.get("died_at") != died_at
    if wording.state(row) != Status.DEAD or has_died_again:
        raise correction.NoLongerDead
    actor = audit.web_user(request)
    dispatch = DispatchForm(data, correction.message_of(row))
    is_valid = dispatch.is_valid()  # this sets `corrected`, which the plan needs
    plan = correction.plan(row, dispatch.corrected)
    agreement = AgreementForm(data, initial={"died_at": died_at, "outline": plan.outline})
    agreement.ask_about(dispatch.carried_over, plan.is_late)

    if data is None:
        note = phrase("To correct it")
        audit.record(
            actor, phrase("reveal"), audit.describe_rows([row.pk]), note, subjects=[row.subject]
        )
    elif is_valid and agreement.is_valid():
        agreed, reason = agreement.cleaned_data["outline"], agreement.cleaned_data["reason"]
        try:
            if agreed != plan.outline:  # this plan decided which ticks the form required
                raise correction.NotNow(correction.NOT_AS_SHOWN)
            ids = correction.resubmit(row, dispatch.corrected, agreed, actor, reason)
        except correction.NotNow as why:
            dispatch.add_error(None, worded(str(why)))
        else:
            done = _("#{old} is resubmitted as #{new}.")
            sentences = (done.format(old=old, new=new) for old, new in ids.items())
            messages.success(request, " ".join(sentences))
            return redirect("admin:inbox_inboxmessage_change", ids[row.pk])
    if data is not None:
        data["outline"] = plan.outline  # the form is shown again, with the plan as it is now
    return page(
        request,
        "hospital/correct.html",
        _("Correct and resubmit {row}").format(row=row),
        row=row,
        dispatch=dispatch,
        agreement=agreement,
        is_late=plan.is_late,
        why_late=handler.TOPIC.consequences.of_running_late,
        settled=confirmation.list_rows(plan.settled),
        following=confirmation.list_rows(plan.following),
        still_open=plan.still_open.first(),
    )


def _describe_fate(row: Message) -> str:
    if row.corrected_by and row.dismissed_at:
        new = Message.objects.filter(id=row.corrected_by)  # erasure may have removed it
        user = new.values_list("entered_by", flat=True).first()
        if user:
            words = _(
                "{row} was resubmitted as #{new} by {user} at {time}. No second message was added."
            )
        else:
            words = _("{row} was resubmitted as #{new} at {time}. No second message was added.")
        time = wording.format_time(row.dismissed_at)
        return words.format(row=row, new=row.corrected_by, user=user, time=time)
    if (state := wording.state(row)) == Status.DEAD:
        words = _("Nothing was done: {row} was requeued since you saw it, and has failed again.")
    else:
        words = _("Nothing was done: {row} is {state}, and only a DEAD message can be corrected.")
    return words.format(row=row, state=worded(state))
