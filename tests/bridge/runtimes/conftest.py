import pytest

from tests.bridge.runtimes.rig import Rig


@pytest.fixture
def rig(tmp_path):
    return Rig(tmp_path)
