import logging
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from django.db import OperationalError, connection, transaction
from psycopg.errors import DeadlockDetected

from workflow.models.batch import gathering
from workflow.protocol import limits

logger = logging.getLogger(__name__)
P = ParamSpec("P")
T = TypeVar("T")


def atomically(service: Callable[P, T]) -> Callable[P, T]:
    """One transaction, run again if Postgres ends it to break a deadlock.

    Services keep the lock order among themselves. A migration or an administrator's session need not.
    """
    once = transaction.atomic(gathering()(service))

    @wraps(service)
    def run(*args: P.args, **kwargs: P.kwargs) -> T:
        # Inside another's transaction, the locks at fault may be that one's.
        for _ in range(0 if connection.in_atomic_block else limits.TRANSACTION_TRIES - 1):
            try:
                return once(*args, **kwargs)
            except OperationalError as error:
                if not isinstance(error.__cause__, DeadlockDetected):
                    raise
                logger.warning("%s runs again: %s", service.__name__, error)
        return once(*args, **kwargs)

    return run
