"""Model rows by plain SQL, for the statements on every task's way.

There the ORM spends several times longer composing a query than Postgres spends answering it.
Columns and conversions still come from the models. Everything off that way uses the ORM.
"""

from collections.abc import Sequence
from datetime import datetime
from functools import cache, lru_cache
from typing import Any, TypeVar

import psycopg
from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models.expressions import DatabaseDefault
from django.db.models.fields.related_descriptors import ForwardManyToOneDescriptor

M = TypeVar("M", bound=models.Model)
_Set = TypeVar("_Set")
_Get = TypeVar("_Get")

Statement = tuple[str, list[Any]]

_BIRTHS = "_linked_rows_created_at"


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
    fields, lasting, head = _selection(model, without)
    names, database = [field.attname for field in fields], connections[DEFAULT_DB_ALIAS]
    decoded = [(index, field) for index, field in enumerate(fields) if isinstance(field, models.JSONField)]
    found = []
    for row in map(list, rows(f"{head} {clauses}", *parameters)):
        for index, field in decoded:
            row[index] = field.from_db_value(row[index], field.cached_col, database)
        instance = model.from_db(DEFAULT_DB_ALIAS, names, row[: len(names)])
        links = [(link.related_model, getattr(instance, link.attname)) for link in lasting]
        instance.__dict__[_BIRTHS] = dict(zip(links, row[len(names) :], strict=True))
        found.append(instance)
    return found


def first(model: type[M], clauses: str, *parameters: Any, without: tuple[str, ...] = ()) -> M | None:
    return next(iter(select(model, clauses, *parameters, without=without)), None)


def insert(instance: M) -> M:
    """Whatever the database fills in, such as the id, is read back."""
    sql, parameters = inserting(instance)
    filled = [field for field in instance._meta.concrete_fields if _left_to_database(instance, field)]
    returning = f" RETURNING {_columns(filled)}" if filled else ""
    for row in rows(sql + returning, *parameters):
        for field, value in zip(filled, row, strict=True):
            setattr(instance, field.attname, value)
    instance._state.adding, instance._state.db = False, DEFAULT_DB_ALIAS
    return instance


def update(instance: models.Model) -> None:
    sql, parameters = updating(instance)
    rows(sql, *parameters)


def inserting(*instances: models.Model) -> Statement:
    """Of one model, with the same fields given."""
    options = instances[0]._meta
    fields = [field for field in options.concrete_fields if not _left_to_database(instances[0], field)]
    places = ", ".join([f"({', '.join(['%s'] * len(fields))})"] * len(instances))
    values = [value for instance in instances for value in _values(instance, fields)]
    return f"INSERT INTO {options.db_table} ({_columns(fields)}) VALUES {places}", values


def updating(instance: models.Model, *only: str) -> Statement:
    """Unless some are named, it writes every field that is loaded: the caller must hold the row's lock."""
    options, names = instance._meta, only or instance.__dict__
    fields = [f for f in options.concrete_fields if f.attname in names and not f.primary_key]
    assignments = ", ".join(f'"{field.column}" = %s' for field in fields)
    return f"UPDATE {options.db_table} SET {assignments} WHERE id = %s", [
        *_values(instance, fields),
        instance.pk,
    ]


def together(*statements: Statement) -> None:
    """One round trip. None of the statements sees another's effect, and only the last may be a SELECT."""
    *earlier, (last, _) = statements
    steps = ", ".join(f"step_{number} AS ({sql})" for number, (sql, _) in enumerate(earlier))
    rows(f"WITH {steps} {last}", *(value for _, values in statements for value in values))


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


@cache
def _selection(model: type[models.Model], without: tuple[str, ...]) -> tuple[list[Any], list[Any], str]:
    """The fields; those of them that link to a row which never changes; and SQL for both."""
    fields: list[Any] = [field for field in model._meta.concrete_fields if field.name not in without]
    lasting = [f for f in fields if isinstance(f, Link) and hasattr(f.related_model, "never_changes")]
    births = "".join(
        f", (SELECT created_at FROM {link.related_model._meta.db_table} WHERE id = it.{link.column})"
        for link in lasting
    )
    return fields, lasting, f"SELECT {_columns(fields, 'it.')}{births} FROM {model._meta.db_table} it"


def _columns(fields: Sequence[Any], prefix: str = "") -> str:
    return ", ".join(f'{prefix}"{field.column}"' for field in fields)


def _values(instance: models.Model, fields: Sequence[Any]) -> list[Any]:
    database = connections[DEFAULT_DB_ALIAS]
    values = ((field, instance.__dict__[field.attname]) for field in fields)
    return [None if value is None else field.get_db_prep_save(value, database) for field, value in values]


def _left_to_database(instance: models.Model, field: Any) -> bool:
    value = instance.__dict__[field.attname]
    return isinstance(value, DatabaseDefault) or (field.primary_key and value is None)
