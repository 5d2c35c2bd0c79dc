"""What Failures offers for messages that lacked a form or a group, as the catalogue stands."""

from django.urls import reverse
from django.utils.translation import gettext as _

from inbox.console.feed import NextStep
from inbox.phrases import Phrase
from survey.catalogue import missing
from survey.models import Distribution, Form, Group


class Catalogue:
    """The forms, groups and distributions, read once for the page."""

    def __init__(self) -> None:
        self._form_ids = dict(Form.objects.values_list("code", "pk"))
        self._groups = set(Group.objects.values_list("code", flat=True))
        self._distributed = set(Distribution.objects.values_list("form__code", "group__code"))

    def next_step(self, remedy: str, cause: str) -> NextStep:
        kind, _colon, code = remedy.partition(":")
        if kind == missing.GROUP:
            return self._for_group(code)
        if kind == missing.FORM:
            return self._for_form(code, any(form == code for form, _group in self._distributed))
        if kind == missing.DISTRIBUTION:  # only the cause names the group
            values = cause.recipe.get("values", {}) if isinstance(cause, Phrase) else {}
            return self._for_form(code, (code, values.get("group")) in self._distributed)
        return NextStep()

    def _for_form(self, code: str, is_distributed: bool) -> NextStep:
        if is_distributed:
            return NextStep(is_mended=True)
        if code in self._form_ids:
            address = reverse("admin:survey_form_change", args=[self._form_ids[code]])
            return NextStep(link=(_("Distribute form {code}").format(code=code), address))
        address = reverse("admin:survey_form_add", query={"code": code})
        return NextStep(link=(_("Add form {code}").format(code=code), address))

    def _for_group(self, code: str) -> NextStep:
        if any(group == code for _form, group in self._distributed):
            return NextStep(is_mended=True)
        if code in self._groups:
            words = _("Distribute a form to group {code}").format(code=code)
            return NextStep(link=(words, reverse("admin:survey_form_changelist")))
        address = reverse("admin:survey_group_add", query={"code": code})
        return NextStep(link=(_("Add group {code}").format(code=code), address))
