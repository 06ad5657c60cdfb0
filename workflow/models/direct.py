"""Model rows by plain SQL, for the statements on every task's way.

There the ORM spends several times longer composing a query than Postgres spends answering it.
Columns still come from the models. Everything off that way uses the ORM.
"""

from contextvars import ContextVar
from datetime import datetime
from functools import cache, lru_cache
from typing import Any, NamedTuple, TypeVar

import psycopg
from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models.base import ModelState
from django.db.models.expressions import DatabaseDefault
from django.db.models.fields.related_descriptors import ForwardManyToOneDescriptor
from pydantic_core import from_json, to_json

M = TypeVar("M", bound=models.Model)
_Set = TypeVar("_Set")
_Get = TypeVar("_Get")

Statement = tuple[str, list[Any]]
Values = dict[str, Any]
"""By column."""

_BIRTHS, _STORED = "_linked_rows_created_at", "_as_stored"

clock_reading: ContextVar[datetime | None] = ContextVar("clock_reading", default=None)
"""The database's time when this thread last selected or inserted a row."""


def rows(sql: str, *parameters: Any) -> list[tuple[Any, ...]]:
    database = connections[DEFAULT_DB_ALIAS]
    database.ensure_connection()
    wrap: Any = database.make_debug_cursor if database.queries_logged else database.make_cursor
    # Django's own cursor merges the parameters into the text, so each statement would be planned anew.
    with wrap(psycopg.Cursor(database.connection)) as cursor:
        cursor.execute(sql, parameters)
        return [] if cursor.rownumber is None else cursor.fetchall()


def select(model: type[M], clauses: str, *parameters: Any, without: tuple[str, ...] = ()) -> list[M]:
    """`clauses` is what follows `SELECT ... FROM table it`. Fields left out load when they are read."""
    columns, lasting, head = _selection(model, without)
    # Beside the columns, the clock would be read before the wait for a row's lock.
    sql, found = f"SELECT clock_timestamp(), * FROM ({head} {clauses}) found", []
    for moment, *row in rows(sql, *parameters):
        clock_reading.set(moment)
        stored = dict(zip(columns, row, strict=False))
        links = [(link.related_model, stored[link.column]) for link in lasting]
        births = dict(zip(links, row[len(columns) :], strict=True))
        instance = model.__new__(model)  # As unpickling does: `__init__` takes longer than the query.
        vars(instance).update(_decoded(model, stored), **{_STORED: stored, _BIRTHS: births})
        found.append(_in_database(instance))
    return found


def first(model: type[M], clauses: str, *parameters: Any, without: tuple[str, ...] = ()) -> M | None:
    return next(iter(select(model, clauses, *parameters, without=without)), None)


def insert(instance: M) -> M:
    """Whatever the database fills in, such as the id, is read back."""
    values = changes(instance)
    sql, parameters = inserting(type(instance), [values])
    filled = [column for column in _layout(type(instance)).columns if column not in values]
    returned = ", ".join(["clock_timestamp()", *map(_quoted, filled)])
    [(moment, *row)] = rows(f"{sql} RETURNING {returned}", *parameters)
    clock_reading.set(moment)
    for known in (vars(instance), vars(instance)[_STORED]):
        known.update(zip(filled, row, strict=True))
    return _in_database(instance)


def changes(instance: models.Model) -> Values:
    """A copy of what differs from the last time it was read or asked. The caller must write it."""
    model, held = type(instance), vars(instance)
    layout, stored = _layout(model), held.setdefault(_STORED, {})
    before = _decoded(model, stored)
    changed = {
        column: held[column]
        for column in layout.columns
        if column in held
        and not isinstance(held[column], DatabaseDefault)
        and (column not in before or before[column] != held[column])
    }
    if instance.pk is None:
        del changed[model._meta.pk.attname]
    documents = {column: to_json(changed[column]) for column in layout.documents if column in changed}
    stored |= changed | documents
    return changed | _decoded(model, documents)


def inserting(model: type[models.Model], given: list[Values]) -> Statement:
    """As one JSON parameter, so that any number of rows is the same prepared statement."""
    table, columns = model._meta.db_table, ", ".join(map(_quoted, given[0]))
    source = f"SELECT {columns} FROM json_populate_recordset(NULL::{table}, %s)"
    return f"INSERT INTO {table} ({columns}) {source}", [to_json(given).decode()]


def updating(model: type[models.Model], pk: object, values: Values) -> Statement:
    table, columns = model._meta.db_table, ", ".join(map(_quoted, sorted(values)))
    source = f"SELECT {columns} FROM json_populate_record(NULL::{table}, %s)"
    return f"UPDATE {table} SET ({columns}) = ({source}) WHERE id = %s", [to_json(values).decode(), pk]


class _FollowsDirectly(ForwardManyToOneDescriptor):  # type: ignore[type-arg]
    def get_object(self, instance: models.Model) -> models.Model:
        model: Any = self.field.related_model
        pk = getattr(instance, self.field.attname)
        created_at = instance.__dict__.get(_BIRTHS, {}).get((model, pk))
        return _remembered(model, pk, created_at) if created_at else _by_id(model, pk)


class Link(models.ForeignKey[_Set, _Get]):
    """A foreign key that is followed by plain SQL, and only once for a row that `never_changes`."""

    forward_related_accessor_class = _FollowsDirectly

    def deconstruct(self) -> Any:
        name, _, arguments, options = super().deconstruct()
        return name, "django.db.models.ForeignKey", arguments, options


def _by_id(model: type[M], pk: object) -> M:
    [found] = select(model, "WHERE id = %s", pk)
    return found


@lru_cache(maxsize=64)
def _remembered(model: type[models.Model], pk: object, created_at: datetime) -> models.Model:
    """The id alone would not do: after a restore or a failover, Postgres gives ids out again."""
    return _by_id(model, pk)


class _Layout(NamedTuple):
    columns: list[str]
    """Each is also its attribute's name."""
    documents: list[str]
    """Those that hold JSON. It is remembered as text, which no change in place can reach."""


@cache
def _layout(model: type[models.Model]) -> _Layout:
    fields = model._meta.concrete_fields
    return _Layout(
        [f.attname for f in fields], [f.attname for f in fields if isinstance(f, models.JSONField)]
    )


@cache
def _selection(model: type[models.Model], without: tuple[str, ...]) -> tuple[list[str], list[Any], str]:
    """The columns; the fields that link to a row which never changes; and SQL for both."""
    fields: list[Any] = [field for field in model._meta.concrete_fields if field.name not in without]
    lasting = [f for f in fields if isinstance(f, Link) and hasattr(f.related_model, "never_changes")]
    columns = [field.attname for field in fields]
    wanted = [f"it.{_quoted(column)}" for column in columns]
    wanted += [
        f"(SELECT created_at FROM {link.related_model._meta.db_table} WHERE id = it.{link.column})"
        for link in lasting
    ]
    return columns, lasting, f"SELECT {', '.join(wanted)} FROM {model._meta.db_table} it"


def _decoded(model: type[models.Model], stored: Values) -> Values:
    return stored | {name: from_json(stored[name]) for name in _layout(model).documents if stored.get(name)}


def _in_database(instance: M) -> M:
    state = vars(instance).setdefault("_state", ModelState())
    state.adding, state.db = False, DEFAULT_DB_ALIAS
    return instance


def _quoted(column: str) -> str:
    return f'"{column}"'
