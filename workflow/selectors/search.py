"""Search by words and beginnings of words, whatever their case and accents."""

import re
import unicodedata

from django.contrib.postgres.search import SearchQuery
from django.db.models import BooleanField, ExpressionWrapper, F, Q

from workflow.models import TaskWords

_LONGEST_WORD = 64
_SAMPLE, _COMMON, _FEW = 200, 4, 1000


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
    query = SearchQuery(" & ".join(f"{word}:*" for word in words), config="simple", search_type="raw")
    few = _few_matches(query)
    return Q(words__vector=query) if few is None else Q(pk__in=few)


def _few_matches(query: SearchQuery) -> list[int] | None:
    """Postgres takes any beginning of a word for common, and walks all tasks in order to fill a page.

    That is right for a common word, which the newest tasks give away. A rare one is read from the index.
    """
    is_match = ExpressionWrapper(Q(vector=query), BooleanField())
    if sum(TaskWords.objects.order_by("-pk").values_list(is_match, flat=True)[:_SAMPLE]) >= _COMMON:
        return None
    # No index has this order, so the limit cannot tempt the planner into the same walk.
    matches = TaskWords.objects.filter(vector=query).order_by(F("pk") + 0)
    ids = list(matches.values_list("pk", flat=True)[: _FEW + 1])
    return ids if len(ids) <= _FEW else None
