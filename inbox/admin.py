from django.apps import apps
from django.contrib import admin
from django_celery_beat import admin as beat_admin  # noqa: F401

from inbox.console import audit_log, message_lists, users  # noqa: F401

# The chores' schedule comes from the settings. No form may switch the sweep off.
for model in apps.get_app_config("django_celery_beat").get_models():
    if admin.site.is_registered(model):
        admin.site.unregister(model)
