"""MCP clients that a person has let in by OAuth."""

from datetime import timedelta

from django.db.models import Q
from oauth2_provider.models import AccessToken, Application, Grant, RefreshToken, clear_expired

from workflow.actor import Actor
from workflow.models.batch import now
from workflow.services.transactions import atomically


@atomically
def disconnect_client(actor: Actor, client: int) -> None:
    actor.require_whole_authority("Disconnecting a client")
    for model in (Grant, RefreshToken, AccessToken):
        model.objects.filter(user=actor.user, application=client).delete()


def forget_unused_clients() -> None:
    """Anyone can register a client. One that nobody let in within a week goes."""
    clear_expired()
    in_use = Q(refreshtoken__isnull=False) | Q(grant__isnull=False) | Q(accesstoken__user__isnull=False)
    used = Application.objects.filter(in_use).values("pk")
    Application.objects.filter(created__lt=now() - timedelta(days=7)).exclude(pk__in=used).delete()
