from collections.abc import Callable

from workflow.actor import Actor
from workflow.models import IdempotencyKey, Project
from workflow.protocol.errors import Conflict
from workflow.protocol.requests import Creating
from workflow.protocol.schema import digest_of


def once(actor: Actor, project: Project, given: Creating, create: Callable[[], int]) -> int:
    """The id that `create` gave the first time this key was sent. Call it inside the creating transaction."""
    if not given.idempotency_key:
        return create()
    request = given.model_dump(mode="json", exclude_unset=True, exclude={"project"})
    digest = digest_of([type(given).__name__, project.pk, request])
    # A twin request waits here on the unique index until the first has committed or failed.
    entry, new = IdempotencyKey.objects.get_or_create(
        user=actor.user, key=given.idempotency_key, defaults={"request_digest": digest}
    )
    if new:
        entry.created_id = create()
        entry.save(update_fields=["created_id"])
    elif entry.request_digest != digest:
        message = "This idempotency key was used for a different request. Choose a new one."
        raise Conflict(message, code="idempotency_conflict", field="idempotency_key")
    assert entry.created_id is not None
    return entry.created_id
