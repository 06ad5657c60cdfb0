"""The clock of every deadline on the node."""

import time

# Linux's monotonic clock stands still during suspend; macOS's does not.
_CLOCK: int = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)


def now() -> float:
    return time.clock_gettime(_CLOCK)
