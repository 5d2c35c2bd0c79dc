"""Django's list of users, which also says who has a second factor."""

from typing import Any

from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.forms import AdminPasswordChangeForm
from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from inbox.console.rights import TicksForRights
from inbox.logins.models import SecondFactor


class NewPasswordForm(AdminPasswordChangeForm):
    # Django's own is English in every language.
    usable_password_help_text: Any = _("If this is disabled, the user's password is lost.")


admin.site.unregister(User)


@admin.register(User)
class StaffAdmin(TicksForRights, UserAdmin):
    change_password_form = NewPasswordForm
    readonly_fields = ["last_login", "date_joined"]
    list_display = [*UserAdmin.list_display, "has_second_factor"]  # type: ignore[misc]

    def get_queryset(self, request: HttpRequest) -> Any:
        hers = SecondFactor.objects.filter(user=OuterRef("pk"))
        return super().get_queryset(request).annotate(is_enrolled=Exists(hers))

    @admin.display(description=_("Second factor"), boolean=True, ordering="is_enrolled")
    def has_second_factor(self, user: Any) -> bool:
        return bool(user.is_enrolled)
