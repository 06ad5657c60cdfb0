import pytest

from tests.bridge.repository.workspaces import Workspace


@pytest.fixture
def shop(tmp_path):
    return Workspace.made_in(tmp_path)
