from django.contrib import admin
from django_celery_beat import admin as beat_admin

from inbox.console import audit_log, message_lists, users  # noqa: F401

# The chores' schedule comes from the settings. No form may switch the sweep off.
for _model in list(admin.site._registry):
    if _model._meta.app_label == beat_admin.PeriodicTask._meta.app_label:
        admin.site.unregister(_model)
