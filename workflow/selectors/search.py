"""Search by words and beginnings of words, whatever their case and accents."""

import re
import unicodedata

from django.contrib.postgres.search import SearchQuery
from django.db.models import Q

_LONGEST_WORD = 64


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
    query = " & ".join(f"{word}:*" for word in words)
    return Q(words__vector=SearchQuery(query, config="simple", search_type="raw"))
