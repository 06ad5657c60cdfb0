"""A `claude` that is a shell script and replays a recorded stream, and a made-up login for it."""

from tests.agent_clis import write_files
from tests.bridge.runtimes.recordings import lines_of

LOGIN = ".claude/.credentials.json"


def login(token, **more):
    return {"claudeAiOauth": {"accessToken": token, "refreshToken": f"{token}-refresh", **more}}


def install(rig, before="", after="", name="claude"):
    stream = "\n".join(line for channel, line in lines_of("claude-work") if channel == "out")
    package = "lib/node_modules/cli"
    script = f"#!/bin/sh\n{before}\ncat <<'END'\n{stream}\nEND\n{after}\n"
    write_files(rig.home, {f"{package}/bin/run": script, f"{package}/package.json": {"version": "1.2.3"}})
    (rig.home / package / "bin/run").chmod(0o755)
    (rig.home / "bin").mkdir()
    (rig.home / "bin" / name).symlink_to(rig.home / package / "bin/run")
    rig.environ["PATH"] = f"{rig.home}/bin:/usr/bin:/bin"
