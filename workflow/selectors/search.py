"""Search by words and beginnings of words, whatever their case and accents."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import TypeVar

from django.contrib.postgres.search import SearchQuery
from django.db import connection
from django.db.models import BooleanField, F, Func, Model, Q, QuerySet
from django.db.models.expressions import RawSQL

from workflow.models import direct

T = TypeVar("T", bound=Model)

_LONGEST_WORD = 64
_FIRST_STRETCH = 8000
_COMMON_LATELY = """
WITH terms AS MATERIALIZED (SELECT term, to_tsquery('simple', term) AS query FROM unnest(%s::text[]) term)
SELECT ARRAY(
    SELECT term FROM terms, (SELECT vector FROM workflow_taskwords ORDER BY task_id DESC LIMIT 200) newest
    WHERE vector @@ query GROUP BY term HAVING count(*) >= 4
), (SELECT coalesce(max(task_id) + 1, 0) FROM workflow_taskwords)
"""
# ts_match_vq is @@ by its function's name, for which no index is used.
_FROM_THE_INDEX = """
SELECT ARRAY(
    SELECT task_id FROM workflow_taskwords WHERE task_id >= %s AND task_id < %s
    AND vector @@ to_tsquery('simple', %s) AND ts_match_vq(vector, to_tsquery('simple', %s)))
"""


def words_in(text: str) -> list[str]:
    letters = "".join(
        c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c)
    )
    return [word[:_LONGEST_WORD] for word in re.findall(r"[^\W_]+", letters)]


def newest(tasks: QuerySet[T], count: int, search: str, before: int | None = None) -> list[T]:
    """The newest `count` of these tasks that match, if there is a search, and are older than `before`."""
    found: list[T] = []
    tasks = tasks if before is None else tasks.filter(pk__lt=before)
    for stretch in _matching(search, count, before) if search.strip() else [Q()]:
        found += tasks.filter(stretch).order_by("-pk")[: count - len(found)]
        if len(found) == count:
            break
    return found


def _matching(search: str, count: int, before: int | None) -> Iterable[Q]:
    """Conditions that together find every match, the newest first."""
    if number := re.fullmatch(r"#([0-9]{1,15})", search.strip()):
        return [Q(pk=int(number[1]))]
    if not (words := words_in(search)):
        return []
    terms = [f"{word}:*" for word in dict.fromkeys(words)]
    query = " & ".join(terms)
    [(common, end)] = direct.rows(_COMMON_LATELY, list({query, *terms}))
    # Postgres takes any beginning of a word for common, and walks the tasks in order to fill a page.
    # That is right only if the newest tasks bear it out.
    if query in common:
        return [Q(words__vector=SearchQuery(query, config="simple", search_type="raw"))]
    # The index reads all tasks of each beginning that it is given, so it is given the rare ones.
    rare = " & ".join(term for term in terms if term not in common) or query
    return _from_the_index(rare, query, count, min(end, before or end))


def _from_the_index(rare: str, query: str, count: int, end: int) -> Iterator[Q]:
    """Each match costs a read, and they come in no order: so the index is asked for a stretch at a time."""
    length, ids = _FIRST_STRETCH, []
    while end:
        start = max(end - length, 0)
        with connection.cursor() as cursor:  # Never prepared: the best plan depends on the stretch.
            cursor.execute(_FROM_THE_INDEX, [start, end, rare, query])
            ids += cursor.fetchone()[0]
        end, length = start, 8 * length
        if len(ids) >= count or (ids and not end):
            yield Q(_AnyOf(F("pk"), RawSQL("%s::bigint[]", [ids])))
            ids = []


class _AnyOf(Func):
    """As IN, without a Python expression for each id."""

    template = "%(expressions)s"
    arg_joiner = " = ANY"
    output_field = BooleanField()
