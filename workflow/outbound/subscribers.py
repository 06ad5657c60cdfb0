"""The two kinds of subscriber: a signed webhook (Standard Webhooks), and a notification through Apprise."""

import json
import logging
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from urllib.parse import parse_qsl, unquote

from django.conf import settings

from workflow.models import Webhook
from workflow.outbound.guard import public_addresses_only
from workflow.protocol import limits
from workflow.protocol.webhooks import WebhookKind

logger = logging.getLogger(__name__)

# Apprise reads the server's own files for these.
_FILE_OPTIONS = ("template", "pgp", "keyfile", "subfile", "attach")


@dataclass(frozen=True)
class Answer:
    accepted: bool
    words: str


def apprise_can_serve(url: str) -> bool:
    from apprise import Apprise

    options = [name.strip().lower() for name, _ in parse_qsl(url.partition("?")[2].replace(";", "&"))]
    if any(name.startswith(_FILE_OPTIONS) for name in options):
        return False
    service = Apprise.instantiate(url, suppress_exceptions=True)
    return service is not None and bool(service.enabled)


def send(webhook: Webhook, payload: dict[str, Any]) -> Answer:
    deliver = _post if webhook.kind == WebhookKind.SIGNED else _notify
    with public_addresses_only() as refusals:
        try:
            answer = deliver(webhook, payload)
        except Exception as error:  # It has to count as a try, or the delivery would be owed for ever.
            logger.exception("Webhook %s could not be served", webhook.pk)
            answer = Answer(False, type(error).__name__)
    return Answer(False, refusals[0]) if refusals and not answer.accepted else answer


def _post(webhook: Webhook, payload: dict[str, Any]) -> Answer:
    import urllib3
    from standardwebhooks import Webhook as Signer

    body, moment = json.dumps(payload), datetime.now(UTC)
    headers = {
        "Content-Type": "application/json",
        "User-Agent": "HeyAira",
        "webhook-id": payload["id"],
        "webhook-timestamp": str(int(moment.timestamp())),
        "webhook-signature": Signer(webhook.secret).sign(payload["id"], moment, body),
    }
    if credentials := urllib3.util.parse_url(webhook.url).auth:
        headers |= urllib3.make_headers(basic_auth=unquote(credentials), basic_auth_encoding="utf-8")
    try:
        with urllib3.PoolManager(retries=False, timeout=limits.DELIVERY_SECONDS) as pool:
            reply = pool.request(
                "POST", webhook.url, body=body, headers=headers, redirect=False, preload_content=False
            )
            reply.close()
    except urllib3.exceptions.HTTPError as error:
        return Answer(False, type(error).__name__)
    return Answer(200 <= reply.status < 300, f"HTTP {reply.status}")


def _notify(webhook: Webhook, payload: dict[str, Any]) -> Answer:
    from apprise import Apprise, AppriseAsset, NotifyFormat, NotifyType

    task = payload["data"]
    blocker = task["blocker"] or {}
    link = f"{settings.HEYAIRA_PUBLIC_URL}/tasks/{task['id']}" if settings.HEYAIRA_PUBLIC_URL else None
    # The reason and remedy are ours. The detail may be an agent's words, which a chat would render as markup.
    lines = [blocker.get("reason") or task["review_summary"], blocker.get("next_step"), link]
    sent = Apprise(webhook.url, asset=AppriseAsset(async_mode=False, app_id="HeyAira")).notify(
        title=f"Task {task['id']} is {task['phase']}: {' '.join(task['title'].split())}",
        body="\n".join(filter(None, lines)) or task["phase"],
        body_format=NotifyFormat.TEXT,
        notify_type=NotifyType.SUCCESS if task["phase"] == "done" else NotifyType.WARNING,
    )
    return Answer(bool(sent), "Sent" if sent else "The service did not take it")
