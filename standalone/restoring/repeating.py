"""Applying again what a restore must not undo: erasures, declines, deaths and withdrawals.

Nothing is lifted, since the lifting may be the very mistake that the restore is to undo.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime

from django.db.models import Model

from inbox.access import audit
from inbox.models import Message
from inbox.phrases import phrase
from legacy_adapter.repairs.refused import erasure as refused_requests
from standalone.restoring.later_state import LATER, as_far_as_readable
from survey.lifecycle import events
from survey.models import Alias, Assignment, Death, Decline, Erasure, NumberBlock, Response
from survey.patients import accounts, changes, consents, identity, wrong_numbers
from survey.patients.declines import Addressee, Scope
from survey.privacy import erasure

REASON = phrase("repeated after a restore")
DAWN = datetime.min.replace(tzinfo=UTC)


@dataclass
class Repeated:
    erasures: int = 0
    declines: int = 0  # with the reports of wrong numbers
    deaths: int = 0
    withdrawals: int = 0
    not_lifted: int = 0  # declines and deaths that are in force here, and no longer there
    obstacles: list[str] = field(default_factory=list)


def repeat_all(complete_until: datetime, actor: audit.Actor) -> Repeated:
    done, merged = Repeated(), {}
    with as_far_as_readable("merges", done.obstacles):
        merged = _merged_since()
    with as_far_as_readable("lifted declines and deaths", done.obstacles):
        done.not_lifted = _count_lifted(merged)
    with as_far_as_readable("erasures", done.obstacles):
        done.erasures = _repeat_erasures(done.obstacles)
    with as_far_as_readable("deaths", done.obstacles):
        done.deaths = _repeat_deaths(merged)
    with as_far_as_readable("declines that staff recorded", done.obstacles):
        done.declines += _repeat_declines(merged)
    with as_far_as_readable("declines from links, and wrong numbers", done.obstacles):
        done.declines += _repeat_blocks(merged)
    with as_far_as_readable("withdrawals of consent", done.obstacles):
        done.withdrawals = sum(_repeat_withdrawals(complete_until, actor))
    return done


def _merged_since() -> dict[str, str]:
    """The later key of each patient who is still under a prior one here."""
    known = set(Alias.objects.values_list("key", flat=True))
    later = Alias.objects.using(LATER).values_list("key", "patient_key")
    return {prior: key for prior, key in later if prior not in known}


def _keys_here(key: str, merged: dict[str, str]) -> set[str]:
    priors = (prior for prior, survivor in merged.items() if survivor == key)
    return set(map(identity.surviving_key, [key, *priors]))


def _rows(model: type[Model], database: str, *columns: str) -> set[tuple]:
    return set(model._default_manager.using(database).values_list(*columns))


def _only_later(model: type[Model], *columns: str) -> set[tuple]:
    return _rows(model, LATER, *columns) - _rows(model, "default", *columns)


def _repeat_erasures(obstacles: list[str]) -> int:
    erased_here = dict(Erasure.objects.values_list("patient_key", "at"))
    later = Erasure.objects.using(LATER).all()
    missed = [each for each in later if each.at > erased_here.get(each.patient_key, DAWN)]
    refused = refused_requests.numbers_by_key() if missed else {}
    for each in missed:
        numbers = {refused[each.patient_key]} if each.patient_key in refused else set()
        whys = erasure.erase_again(each, numbers)
        obstacles += [f"An erasure is incomplete, because {why}." for why in whys]
    return len({each.at for each in missed})  # a patient's numbers share the time


def _repeat_deaths(merged: dict[str, str]) -> int:
    repeated = 0
    for (later_key,) in _rows(Death, LATER, "patient_key") - _unchanged_deaths(merged):
        alive = _keys_here(later_key, merged)
        alive -= set(Death.objects.filter(pk__in=alive).values_list("pk", flat=True))
        for key in alive:
            changes.record_death(key)
        repeated += bool(alive)
    return repeated


def _unchanged_deaths(merged: dict[str, str]) -> set[tuple]:
    return _rows(Death, "default", "patient_key") - {(key,) for key in merged.values()}


def _repeat_declines(merged: dict[str, str]) -> int:
    later = {key for (key,) in _rows(Decline, LATER, "key")}
    missed = later - {key for (key,) in _rows(Decline, "default", "key")}
    under_priors = {prior for prior, survivor in _merged_declines(merged) if survivor in later}
    Decline.objects.bulk_create(map(Decline, missed | under_priors), ignore_conflicts=True)
    return len(missed)


def _merged_declines(merged: dict[str, str]) -> Iterator[tuple[str, str]]:
    """The key of each decline that a merged patient can have: here, and in the later database."""
    for prior, survivor in merged.items():
        surveys = Assignment.objects.filter(recipient__account__patient_key=prior)
        subjects = surveys.values_list("subject", flat=True)
        for scope, subject in [(Scope.ALL, ""), *((Scope.SURVEY, each) for each in subjects)]:
            here, there = Addressee(prior, "", subject), Addressee(survivor, "", subject)
            yield here.decline_key(scope), there.decline_key(scope)


def _repeat_blocks(merged: dict[str, str]) -> int:
    columns = ("patient_key", "phone_key", "what")
    missed = _only_later(NumberBlock, *columns)
    of_merged = {row for row in _rows(NumberBlock, LATER, *columns) if row[0] in merged.values()}
    for later_key, phone_key, what in missed | of_merged:
        for key in _keys_here(later_key, merged):
            NumberBlock.objects.get_or_create(patient_key=key, phone_key=phone_key, what=what)
            if what == NumberBlock.WRONG_NUMBER:
                _revoke_links_and_tell_staff(key, phone_key)
    return len(missed)


def _revoke_links_and_tell_staff(patient_key: str, phone_key: str) -> None:
    account = accounts.find_and_lock(patient_key)
    survey = accounts.surveys_of(account).order_by("pk").last() if account else None
    if account and survey and account.phone_key == phone_key:
        wrong_numbers.block(account, survey)


def _repeat_withdrawals(complete_until: datetime, actor: audit.Actor) -> Iterator[bool]:
    """Each withdrawal queued a result, which leads to its patient without reading every answer."""
    results = Message.objects.using(LATER).filter(
        topic=events.TOPIC, received_at__gt=complete_until
    )
    patient_keys = {
        patient_key
        for patient_key, reference in results.values_list("owner_key", "reference").iterator()
        if reference.get("outcome") == events.Outcome.CONSENT_WITHDRAWN
    }
    responses = Response.objects.using(LATER).filter(content__isnull=False)
    for response in responses.filter(assignment__recipient__account__patient_key__in=patient_keys):
        here = Response.objects.filter(pk=response.pk, content__isnull=False).first()
        if here is None:
            continue
        for before, after in zip(
            here.content["consents"], response.content["consents"], strict=True
        ):
            if consents.is_in_force(before) and not consents.is_in_force(after):
                account = here.assignment.recipient.account
                yield consents.withdraw(account, before["code"], actor, REASON)


def _count_lifted(merged: dict[str, str]) -> int:
    """A merge moves a patient's rows to another key, which is no lifting."""
    moved = {*merged, *(here for here, _ in _merged_declines(merged))}
    kinds = {
        Death: ["patient_key"],
        Decline: ["key"],
        NumberBlock: ["patient_key", "phone_key", "what"],
    }
    return sum(
        row[0] not in moved
        for model, columns in kinds.items()
        for row in _rows(model, "default", *columns) - _rows(model, LATER, *columns)
    )
