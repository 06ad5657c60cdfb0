"""The built-in runtimes, one adapter a file."""

from bridge.runtimes.adapter import Adapter
from bridge.runtimes.clis.claude import Claude
from bridge.runtimes.clis.codex import Codex
from bridge.runtimes.clis.gemini import Gemini
from bridge.runtimes.clis.opencode import OpenCode

ADAPTERS: dict[str, type[Adapter]] = {each.name: each for each in (Claude, Codex, Gemini, OpenCode)}
