"""The project's own install of the agent CLIs (`npm ci` in this folder), and accounts at a scripted model.

No other copy of a CLI is ever run, and no variable of the calling shell reaches one.
"""

import json
import shutil
from pathlib import Path

NAMES = ("claude", "codex", "gemini", "opencode")
PROGRAMS = Path(__file__).with_name("node_modules") / ".bin"
KEY = "scripted-account-key"
MODELS = {
    "claude": "claude-sonnet-5",
    "codex": "gpt-6.3-astra",
    "gemini": "gemini-2.5-pro",
    "opencode": "anthropic/claude-sonnet-5",
}


def environment(home, model):
    """The scripted model is the CLI's proxy too, and refuses, so nothing leaves the machine."""
    assert (PROGRAMS / "claude").exists(), "run `npm ci` in tests/agent_clis first"
    node = home / "node-only/node"
    if not node.exists():
        node.parent.mkdir(parents=True)
        node.symlink_to(Path(shutil.which("node")).resolve())
    return {
        "HOME": str(home),
        "PATH": f"{PROGRAMS}:{node.parent}:/usr/bin:/bin",
        "HTTPS_PROXY": model.url,
        "HTTP_PROXY": model.url,
        "NO_PROXY": "127.0.0.1",
    }


def log_in(name, home, model, key=KEY):
    """Leave in `home` what the CLI's own login would, with `model` as its provider."""
    subscription = {
        "accessToken": key,
        "refreshToken": "scripted-refresh-token",
        "expiresAt": 4102444800000,
        "scopes": ["user:inference"],
        "subscriptionType": "max",
    }
    files = {
        "claude": {
            ".claude/.credentials.json": {"claudeAiOauth": subscription},
            ".claude/settings.json": {"env": {"ANTHROPIC_BASE_URL": model.url}},
        },
        "codex": {
            ".codex/auth.json": {"auth_mode": "apikey", "OPENAI_API_KEY": key},
            ".codex/config.toml": f'openai_base_url = "{model.url}/v1"\n',
        },
        "gemini": {
            ".gemini/.env": f"GEMINI_API_KEY={key}\nGOOGLE_GEMINI_BASE_URL={model.url}\n",
            ".gemini/settings.json": {"model": {"name": MODELS["gemini"]}},
        },
        "opencode": {
            ".local/share/opencode/auth.json": {"anthropic": {"type": "api", "key": key}},
            ".config/opencode/opencode.json": {
                "model": MODELS["opencode"],
                "provider": {"anthropic": {"options": {"baseURL": f"{model.url}/v1"}}},
            },
        },
    }
    write_files(home, files[name])


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
