"""Search by words and beginnings of words, whatever their case and accents."""

import re
import unicodedata

from django.contrib.postgres.search import SearchQuery
from django.db.models import BooleanField, F, Func, Q
from django.db.models.expressions import RawSQL

from workflow.models import direct

_LONGEST_WORD = 64
_COMMON_LATELY = """
WITH terms AS MATERIALIZED (SELECT term, to_tsquery('simple', term) AS query FROM unnest(%s::text[]) term)
SELECT term FROM terms, (SELECT vector FROM workflow_taskwords ORDER BY task_id DESC LIMIT 200) newest
WHERE vector @@ query GROUP BY term HAVING count(*) >= 4
"""
# ts_match_vq is @@ by its function's name, for which no index is used.
_FROM_THE_INDEX = """
SELECT task_id FROM workflow_taskwords
WHERE vector @@ to_tsquery('simple', %s) AND ts_match_vq(vector, to_tsquery('simple', %s))
"""


def words_in(text: str) -> list[str]:
    letters = "".join(
        c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c)
    )
    return [word[:_LONGEST_WORD] for word in re.findall(r"[^\W_]+", letters)]


def matching(search: str) -> Q:
    if number := re.fullmatch(r"#([0-9]{1,15})", search.strip()):
        return Q(pk=int(number[1]))
    if not (words := words_in(search)):
        return Q(pk__in=[])
    terms = [f"{word}:*" for word in dict.fromkeys(words)]
    query = " & ".join(terms)
    common = {term for (term,) in direct.rows(_COMMON_LATELY, list({query, *terms}))}
    # Postgres takes any beginning of a word for common, and walks the tasks in order to fill a page.
    # That is right only if the newest tasks bear it out.
    if query in common:
        return Q(words__vector=SearchQuery(query, config="simple", search_type="raw"))
    # The index reads all tasks of each beginning that it is given, so it is given the rare ones.
    rare = " & ".join(term for term in terms if term not in common) or query
    return Q(_AnyOf(F("pk"), RawSQL(_FROM_THE_INDEX, [rare, query])))


class _AnyOf(Func):
    """Unlike with IN, Postgres finds the ids first, and reads only as many tasks as fill the page."""

    template = "%(expressions)s)"
    arg_joiner = " = ANY(ARRAY"
    output_field = BooleanField()
