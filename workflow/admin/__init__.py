"""Django's admin, as a window for staff. It edits no row: what it can do, it does through the services."""

from axes.admin import AccessAttemptAdmin
from axes.models import AccessAttempt
from django.contrib.admin import AdminSite

from workflow.admin import access, tasks

site = AdminSite(name="admin")
site.site_header = site.site_title = "HeyAira admin"
site.index_title = "Records"
site.enable_nav_sidebar = False

for _model, _window in (tasks.WINDOWS | access.WINDOWS).items():
    site.register(_model, _window)
# Deleting one of these lifts a lockout.
site.register(AccessAttempt, AccessAttemptAdmin)
