"""The screen "Correct and resubmit"."""

from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from inbox.access import audit, permissions
from inbox.console import confirmation, wording
from inbox.console.pages import page
from inbox.errors import BusinessError
from inbox.models import Message, Status
from legacy_adapter import correction, handler
from legacy_adapter.console import wrong_patient
from legacy_adapter.console.correction_forms import AgreementForm, DispatchForm

OTHERS_CONCERNED = (
    "The later messages are not those that you were shown. Check them, and send the form again."
)


def correct(request: HttpRequest, pk: int) -> HttpResponse:
    permissions.require(request, permissions.VIEW, permissions.MEND, permissions.REVEAL)
    row = get_object_or_404(Message, pk=pk, topic=handler.TOPIC.name)
    try:
        return _correct(request, row)
    except correction.NoLongerDead:
        row = get_object_or_404(Message, pk=pk)
        messages.warning(request, _what_became_of(row))
    except BusinessError as unreadable:
        messages.error(request, f"Nothing was done. {unreadable.cause}: {unreadable.reason}")
    return redirect("admin:timeline", row.subject)


def _correct(request: HttpRequest, row: Message) -> HttpResponse:
    data = request.POST.copy() if request.method == "POST" else None
    died_at = row.finished_at.isoformat() if row.finished_at else ""
    if wording.state(row) != Status.DEAD or (data is not None and data.get("died_at") != died_at):
        raise correction.NoLongerDead
    actor = audit.web_user(request)
    dispatch = DispatchForm(data, correction.message_of(row))
    is_valid = dispatch.is_valid()
    plan = correction.plan(row, dispatch.corrected)
    agreement = AgreementForm(data, initial={"died_at": died_at, "outline": plan.outline})
    agreement.ask_about(dispatch.carried_over, plan.is_late)

    if data is None:
        audit.record(actor, "reveal", audit.rows([row.pk]), "To correct it", subjects=[row.subject])
    elif is_valid and agreement.is_valid():
        agreed, reason = agreement.cleaned_data["outline"], agreement.cleaned_data["reason"]
        try:
            if agreed != plan.outline:  # the ticks were asked for by this plan
                raise correction.NotAgreed
            ids = correction.resubmit(row, dispatch.corrected, agreed, actor, reason)
        except correction.NotNow as why:
            dispatch.add_error(None, str(why))
        except correction.NotAgreed:
            dispatch.add_error(None, OTHERS_CONCERNED)
        else:
            done = "; ".join(f"#{old} is resubmitted as #{new}" for old, new in ids.items())
            messages.success(request, f"{done}.")
            return redirect("admin:inbox_inboxmessage_change", ids[row.pk])
    if data is not None:
        data["outline"] = plan.outline
    return page(
        request,
        "hospital/correct.html",
        f"Correct and resubmit {row}",
        row=row,
        dispatch=dispatch,
        agreement=agreement,
        is_late=plan.is_late,
        why_late=handler.TOPIC.consequences.of_running_late,
        settled=confirmation.listing(plan.settled),
        following=confirmation.listing(plan.following),
        still_open=plan.still_open.first(),
    )


def _what_became_of(row: Message) -> str:
    if row.corrected_by and row.dismissed_at:
        new = Message.objects.filter(id=row.corrected_by).only("entered_by").first()
        by = f" by {new.entered_by}" if new else ""
        return (
            f"{row} was resubmitted as #{row.corrected_by}{by} at "
            f"{wording.clock(row.dismissed_at)}. No second message was added."
        )
    if (state := wording.state(row)) == Status.DEAD:
        return f"Nothing was done: {row} was requeued since you saw it, and has failed again."
    return f"Nothing was done: {row} is {state}, and only a DEAD message can be corrected."


for name, route, view in (
    (handler.TOPIC.correction_screen, "correct/<int:pk>/", correct),
    ("wrong_patient", "wrong-patient/<int:pk>/", wrong_patient.put_right),
):
    admin.site.add_screen(name, route, view)  # type: ignore[attr-defined]
