"""Programs that only some tests need. A newcomer's run skips those tests; CI's may not."""

import os
import shutil

import pytest


def program(*names):
    """The first of these that is on PATH."""
    found = next(filter(None, map(shutil.which, names)), None)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"This test needs `{names[0]}` on PATH.")
    return found
