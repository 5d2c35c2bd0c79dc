"""A version in mended words. It asks the same as before, and so keeps its marks and charts."""

from collections.abc import Hashable, Mapping

from survey.catalogue import versions
from survey.models import Form, Questionnaire
from survey.questions import mending
from survey.questions.items import Definition
from survey.questions.marks.scales import wording_of
from survey.questions.marks.urgency import option_marks


def mend(form: Form, version: Questionnaire, changes: Mapping[mending.Place, str]) -> Questionnaire:
    """Mend the form's newest version, under the form's lock. Raises CannotMend.

    A version that waits is changed in place, since no patient has seen it.
    """
    before = version.questions
    after = mending.mended(before, changes)
    renamed = _renamed_marks(before, after)
    mended = version
    if not version.is_waiting:
        mended = Questionnaire(
            form=form,
            version=versions.number_after(version),
            mends_version=version.original_version,
            unreviewed_texts=version.unreviewed_texts,
        )
    mended.definition = after.as_stored()
    mended.urgent_answers = [renamed.get(mark, mark) for mark in version.urgent_answers]
    mended.review_answers = [renamed.get(mark, mark) for mark in version.review_answers]
    mended.save()
    if not version.is_waiting:
        versions.make_live(form, mended)
    return mended


def original_wordings(form: Form) -> dict[Hashable, Hashable]:
    """For each mended wording of a question, the wording that it stands for."""
    mended = list(form.versions.exclude(mends_version=None).order_by("version"))
    originals = form.versions.filter(version__in={each.mends_version for each in mended})
    by_number = {each.version: each for each in originals}
    found: dict[Hashable, Hashable] = {}
    for version in mended:
        original = by_number[version.original_version].questions
        for old, new in zip(original.all_items(), version.questions.all_items(), strict=True):
            found[wording_of(new)] = found.get(wording_of(old), wording_of(old))
    return found


def _renamed_marks(before: Definition, after: Definition) -> dict[str, str]:
    """An option's mark has its words in it if another option has the same code."""
    old, new = (
        [m for item in each.all_items() for m in option_marks(item)] for each in (before, after)
    )
    return dict(zip(old, new, strict=True))
