import time


def until(condition, what="the condition", timeout=120):
    """The first true value of `condition()`. The time-out is generous, for a loaded machine."""
    deadline = time.monotonic() + timeout
    pause = 0.01
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Waited {timeout} s for {what}"
        time.sleep(pause)
        pause = min(pause * 1.5, 0.25)
    return value
