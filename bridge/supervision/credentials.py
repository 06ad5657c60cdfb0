"""Which values are credentials by their name or form, and so are kept out of a commit."""

import mmap
import os
import re
from collections.abc import Iterator
from urllib.parse import unquote

from workflow.protocol import limits

_URL_LOGIN = re.compile(r"://([^/@\s:]*):?([^/\s]*)@")
_VARIANT = r"(?i:[_.-]?\d+|[_.-](prod\w*|dev\w*|test|staging|local|old|new))?$"
PASSWORD_NAME = re.compile(
    r"(?i:token|secret|passw(or)?d|passphrase|(api|secret|access|private)[_-]?key|(^|[_.-])(pass|pwd?|pin))"
    + _VARIANT
)
# `SORT_KEY` and `AUTH` have such names too, so under these only a long value counts.
_KEY_NAME = re.compile(r"(_KEY|(^|_)(AUTH|CREDENTIALS?|SALT|COOKIE))" + _VARIANT)
_ELSEWHERE = re.compile(r"(\.{0,2}|~)/[\w./-]*|\$\{?\w+\}?|<.*>|\{.*\}")
_LONG = re.compile(r".{12,}|(?=.*\d)(?=.*[A-Za-z]).{8,}", re.DOTALL)
_INTRODUCTION = re.compile(
    rb"""(?i)(pass(w(or)?d|phrase)?|pwd|secret|token|api.?key)(["' \]]*[=:]>?| is| )["' ]*$"""
    rb"|://[^/\s]*:$|\s-p ?$"
)
_RUN = re.compile(r"[A-Za-z\d]{12,}")
_STOCK = re.compile(
    r"(?i)true|false|null|none|required|optional|(en|dis)abled|pass(word)?|secret|token|change.?me|admin|root"
    r"|user|guest|test(ing)?|dev(elopment)?|local(host)?|default|example|dummy|fake|todo|postgres(ql)?|mysql"
    r"|mariadb|redis|mongo(db)?|rabbitmq|minio(admin)?|elastic|docker|12345?6?|(?P<same>.)(?P=same)*"
)


def credentials_in(name: str, value: str, *, likely: bool) -> Iterator[str]:
    """`likely`: it comes from where secrets are kept, so a value that looks random needs no telling name."""
    yield from passwords_in_urls(value)
    is_named = PASSWORD_NAME.search(name)
    # No service issues a plain word or number as a token, but `MAX_TOKEN` and `EOS_TOKEN` are settings.
    may_be_short = is_named and not ("token" in is_named[0].lower() and _is_plain(value))
    if (
        _is_password(value)
        if may_be_short
        else (is_named or _KEY_NAME.search(name)) and is_unmistakable(value)
    ):
        yield value
    if is_named or (likely and not _ELSEWHERE.fullmatch(value)):
        yield from filter(_looks_random, value.splitlines())


def passwords_in_urls(text: str) -> Iterator[str]:
    """A name with no password may be a token, or just `git`."""
    for user, password in _URL_LOGIN.findall(text):
        forms = {password or user, unquote(password or user)}
        yield from filter(_is_password if password else is_unmistakable, forms)


def without_logins(text: str) -> str:
    return _URL_LOGIN.sub("://", text)


def is_unmistakable(value: str) -> bool:
    return _is_password(value) and not is_short(value)


def is_short(credential: str) -> bool:
    """Honest work could hold such a word or number as well."""
    return not _LONG.fullmatch(credential)


def places_of(credential: str, data: bytes | mmap.mmap) -> Iterator[int]:
    """Where `data` gives it away. A short one may be a word too, or lie in a longer one by chance."""
    secret = os.fsencode(credential)
    end, anywhere = 0, not is_short(credential)
    while (start := data.find(secret, end)) >= 0:
        end = start + len(secret)
        before = data[max(start - 80, 0) : start].rpartition(b"\n")[2]
        if anywhere or _stands_as_password(credential, before, data[end : end + 1]):
            yield start


def _stands_as_password(credential: str, before: bytes, after: bytes) -> bool:
    if re.search(rb"(?<!\s-)\w$", before) or re.match(rb"\w", after):  # But for `mysql -pVALUE`.
        return False
    if _INTRODUCTION.search(before):
        return True
    if len(credential) < limits.SHORTEST_SECRET_CHARACTERS:
        return False
    is_whole_value = re.search(rb"""(^|[="']|[=:] )$""", before) and after in b"\"'\r\n"
    return bool(is_whole_value) or not _is_plain(credential)


def _is_plain(value: str) -> bool:
    return value.isalpha() or value.isdigit()


def _is_password(value: str) -> bool:
    is_stock = _STOCK.fullmatch(value) or _ELSEWHERE.fullmatch(value)
    return len(value) >= limits.SHORTEST_PASSWORD_CHARACTERS and not is_stock


def _looks_random(line: str) -> bool:
    return any(
        not run.isdigit() and len(re.findall(r"\d+", run)) >= (1 if len(run) >= 20 else 3)
        for run in _RUN.findall(line)
    )
