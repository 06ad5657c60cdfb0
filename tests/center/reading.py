"""Reading a page as htmx would."""

import re
from html import unescape

from django.utils.html import strip_tags

HTMX = {"HX-Request": "true"}


def text_of(response):
    assert response.status_code < 500
    return " ".join(unescape(strip_tags(response.text.replace("</dt>", " "))).split())


def loads(response, trigger):
    """The URLs that the page asks for on this trigger."""
    tags = re.findall(r'<[^>]*hx-get="([^"]*)"([^>]*)>', response.text)
    return [unescape(url) for url, rest in tags if f'hx-trigger="{trigger}' in rest]


def with_pieces(client, path):
    """The page, and what it loads at once."""
    page = client.get(path)
    assert page.status_code == 200, path
    return [page, *(client.get(url, headers=HTMX) for url in loads(page, "load"))]
