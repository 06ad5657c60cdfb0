"""Real CLI with a scripted model: a subscription's token is refreshed inside the sandbox, and kept."""

import base64
import json

import pytest

from tests import agent_clis
from tests.scripted_model import Say, ScriptedModel, steps
from tests.scripted_model.sign_in import TokenEndpoint

pytestmark = pytest.mark.real_cli


def jwt(expires):
    account = {"chatgpt_account_id": "account", "chatgpt_user_id": "user", "chatgpt_plan_type": "plus"}
    claims = json.dumps({"exp": expires, "https://api.openai.com/auth": account}).encode()
    return f"e30.{base64.urlsafe_b64encode(claims).decode().rstrip('=')}.c2ln"


OLD, NEW = jwt(1), jwt(4102444800)
EXPIRED = {
    "claude": (
        ".claude/.credentials.json",
        {
            "claudeAiOauth": {
                "accessToken": OLD,
                "refreshToken": "spent",
                "expiresAt": 1,
                "scopes": ["user:inference"],
            }
        },
    ),
    "codex": (
        ".codex/auth.json",
        {
            "auth_mode": "chatgpt",
            "tokens": {
                "id_token": OLD,
                "access_token": OLD,
                "refresh_token": "spent",
                "account_id": "account",
            },
            "last_refresh": "2020-01-01T00:00:00Z",
        },
    ),
}


@pytest.mark.parametrize("cli", EXPIRED)
def test_expired_token_is_refreshed_once_and_written_back(rig, cli):
    file, login = EXPIRED[cli]
    fresh = {"access_token": NEW, "id_token": NEW, "refresh_token": "rotated", "expires_in": 86400}
    fresh["scope"] = "user:inference"
    with ScriptedModel(steps(Say("Done."))) as model, TokenEndpoint(fresh, rig.home) as endpoint:
        rig.environ = agent_clis.environment(rig.home, model) | endpoint.environment
        agent_clis.log_in(cli, rig.home, model)
        agent_clis.write_files(rig.home, {file: login})
        failures = [rig.work(cli)[0].failure for _ in range(2)]
    assert failures == [None, None], rig.log
    assert {turn.key for turn in model.turns} == {NEW}
    assert len(endpoint.requests) == 1 and "spent" in endpoint.requests[0]
    assert "rotated" in (rig.home / file).read_text()
