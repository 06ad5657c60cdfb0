"""Pages of text that end at a size. What lies past it is never unpacked, nor sent by Postgres."""

from django.db.models import Case, F, Func, IntegerField, RowRange, Sum, When, Window
from django.db.models.lookups import LessThan


def size_of(column: str) -> Func:
    """Postgres knows it without reading the text."""
    return Func(F(column), function="octet_length", output_field=IntegerField())


def while_page_has_room(column: str, order: str, room: int) -> Case:
    """The column's text, or None from the first row that finds the page full."""
    through_this_row = Window(Sum(size_of(column)), order_by=order, frame=RowRange(end=0))
    return Case(When(LessThan(through_this_row - size_of(column), room), then=column))
