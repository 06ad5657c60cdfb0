"""What every model's admin shares."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.db.models import Model, QuerySet
from django.http import HttpRequest

from workflow.actor import Actor
from workflow.protocol import limits
from workflow.protocol.errors import HeyAiraError

if TYPE_CHECKING:
    _ModelAdmin = admin.ModelAdmin[Any]
    _Paginator = Paginator[Any]
else:
    _ModelAdmin, _Paginator = admin.ModelAdmin, Paginator

M = TypeVar("M", bound=Model)


class _Capped(_Paginator):
    @cached_property
    def count(self) -> int:
        """Counting millions of events would take longer than the page. A search reaches the rest."""
        assert isinstance(self.object_list, QuerySet)
        return self.object_list.values("pk")[: limits.ADMIN_ROWS].count()


class Window(_ModelAdmin):
    paginator = _Capped
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    list_per_page = 50
    list_max_show_all = 0
    ordering = ("-pk",)
    sortable_by = ()  # Sorting by a column without an index would read the whole table.

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """A filter in the URL could spell out a hidden field, letter by letter."""
        return lookup.partition("__")[0] in self.list_filter and lookup.count("__") <= 1

    def perform(self, request: HttpRequest, rows: Iterable[M], service: Callable[[Actor, M], object]) -> None:
        """As the staff member themselves, with no more than their own roles."""
        assert isinstance(request.user, User)
        actor = Actor.of(request.user)
        for row in rows:
            try:
                service(actor, row)
            except HeyAiraError as error:
                self.message_user(request, f"{row}: {error.message}", messages.ERROR)
            else:
                self.message_user(request, f"{row}: that worked.", messages.SUCCESS)


def window(
    columns: str, search: str, hidden: str = "", base: type[Window] = Window, **more: object
) -> type[Window]:
    fields = {"list_display": columns.split(), "search_fields": search.split(), "exclude": hidden.split()}
    return type(base.__name__, (base,), fields | more)
