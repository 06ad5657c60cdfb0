"""Streams that the real CLIs printed, to replay without them.

`HEYAIRA_RECORD=1 pytest -m real_cli tests/bridge/runtimes` records them again.
"""

import json
import re
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from bridge.runtimes.clis import ADAPTERS
from bridge.runtimes.listener import Listener
from bridge.runtimes.session import Session
from bridge.supervision.masking import Secrets
from bridge.supervision.process import Exit
from bridge.supervision.watch import Ending, Watch
from workflow.protocol.contract import Limits

FOLDER = Path(__file__).with_name("recordings")
_CHANNELS = {"out": "_event", "err": "_stderr_line", "journal": "_journal_entry"}
# Long, and read by no adapter: the prompt, and lists of the CLI's own features.
_LEFT_OUT = {
    *("slash_commands", "skills", "plugins", "tools", "agents", "capabilities", "memory_paths", "toolCalls"),
    *("subagent_stats", "model_usage_since_last_result", "tool_use_result", "tool_result_meta", "uuid"),
}


@contextmanager
def recording(name, folder):
    lines = []

    def keeping(channel, original):
        def keep(listener, line):
            if not listener._session._watch.failure(Ending.STOPPED):
                lines.append((channel, line.decode()))
            original(listener, line)

        return keep

    with patch.multiple(Listener, **{m: keeping(c, getattr(Listener, m)) for c, m in _CHANNELS.items()}):
        yield
    text = "".join(f"{channel} {kept}\n" for channel, line in lines if (kept := _trimmed(channel, line)))
    FOLDER.mkdir(exist_ok=True)
    (FOLDER / f"{name}.txt").write_text(
        re.sub(r"/tmp/[\w./-]+", "/path", text.replace(str(folder), "/attempt"))
    )


def _trimmed(channel, line):
    if channel == "err":
        routine = "level=INFO" in line and not re.search(r'message=(stream |"exiting loop")', line)
        return None if routine or line.startswith("    at ") else line.partition(" stack=")[0]
    event = {name: value for name, value in json.loads(line).items() if name not in _LEFT_OUT}
    if channel == "journal" and event.get("type") not in ("token_usage_record", "gemini"):
        return None
    return json.dumps(event | ({"content": "The prompt."} if event.get("role") == "user" else {}))


def lines_of(name):
    return [tuple(line.split(" ", 1)) for line in (FOLDER / f"{name}.txt").read_text().splitlines()]


def replay(cli, lines, folder, code=0, **limits):
    """The facts, the last message and the transcript. As in a real run, nothing follows an abort."""
    transcript, watch = [], Watch(3600)
    session = Session(Limits(**limits), watch, transcript.append, Secrets(), lambda _: None)
    listener = Listener(ADAPTERS[cli](None, {"HOME": "/nowhere"}), session, folder)
    ended = Exit(Ending.EXITED, code, None, 1)
    for channel, line in lines:
        getattr(listener, _CHANNELS[channel])(line.encode(errors="surrogateescape"))
        if failure := watch.failure(Ending.STOPPED):
            ended = Exit(Ending.STOPPED, None, 15, 1, failure)
            break
    return listener.facts(ended), session.answer, "".join(transcript)
