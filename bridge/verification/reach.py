"""Follows a command through the base's scripts, make targets and package scripts."""

import json
import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass, field

from bridge.shell import SHELLS, Call, calls, operands_in, path_from, unwrapped

Read = Callable[[str], bytes | None]
"""A file's content by its path from the repository's root; None if there is no such file."""

_TAKE_TEST_FILES = {
    "pytest",
    "py.test",
    "unittest",
    "doctest",
    "mocha",
    "jest",
    "vitest",
    "ava",
    "tap",
    "bats",
}
_PYTEST_QUESTIONS = {"--version", "--help", "-h", "--fixtures", "--markers", "--collect-only", "--co"}
_INTERPRETER = re.compile(r"(python|pypy)[\d.]*|node|tsx|ts-node|deno|ruby|perl|php|lua|Rscript")
NAMED_AS_A_CHECK = re.compile(
    r"(^|[/_.-])(run_?|conf)?(tests?|checks?|checker|verify|specs?|lint|ci|smoke|acceptance)([/_.-]|$)",
    re.IGNORECASE,
)
_MAKE_RULE = re.compile(
    r"^([^\s:=#][^:=#\n]*)::?(?!=)([^;\n]*);?([^\n]*(?:\n(?:\t[^\n]*|#[^\n]*|))*)", re.MULTILINE
)
_MAKE_VARIABLE = re.compile(r"^(\w+)[ \t]*[:?]*=[ \t]*([^\n#]*)", re.MULTILINE)
_SCRIPTS_OWN_FOLDER = re.compile(r"^\$(\(dirname .*\)|\{0%/\*\}|\{?\w*(DIR|ROOT|HERE)\}?)/", re.IGNORECASE)


@dataclass
class Reach:
    """What some commands run."""

    scripts: set[str] = field(default_factory=set)
    """Files of the base that are run as checks, as opposed to programs whose output a check looks at."""
    manifests: set[str] = field(default_factory=set)
    """Those whose package scripts are run."""
    make_targets: set[str] = field(default_factory=set)
    """As paths: a file of that name makes `make` skip the recipe."""
    runs_pytest: bool = False
    """For certain, so that a run without pytest's report was cut short."""
    asks_pytest: bool = False
    """It has pytest list or describe something, so a report without tests is in order."""


def reach_of(command: str, workdir: str, read: Read) -> Reach:
    walk = _Walk(read)
    walk.command(command, workdir, certain=True)
    return walk.reach


class _Walk:
    def __init__(self, read: Read) -> None:
        self.read = read
        self.reach = Reach()
        self.seen: set[tuple[str, str]] = set()

    def command(self, text: str, folder: str, *, certain: bool, inside: str = "") -> None:
        if (text, folder) in self.seen:
            return
        self.seen.add((text, folder))
        for call in calls(text, folder):
            own_options = any("PYTEST_ADDOPTS" in word for word in (*call.variables, *call.words))
            certain &= not own_options and call.words[:1] not in (["exit"], ["unset"])
            self._call(call, certain and call.certain and call.words[:2] != ["env", "-i"], inside)

    def _call(self, call: Call, certain: bool, inside: str) -> None:
        words = unwrapped(call.words)
        if not words:
            return
        program, operands = posixpath.basename(words[0]), operands_in(words[1:])
        if program in _TAKE_TEST_FILES or words[:2] == ["node", "--test"]:
            self._runner(program, words, call.folder, certain)
        elif program in ("make", "gmake"):
            self._make(words[1:], call.folder, certain)
        elif program in ("npm", "pnpm", "yarn", "bun"):
            self._package_script(operands, call.folder, certain)
        elif program in SHELLS and operands and any(re.fullmatch(r"-\w*c", word) for word in words):
            self.command(operands[0], call.folder, certain=certain, inside=inside)
        elif program in (*SHELLS, ".", "source") or _INTERPRETER.fullmatch(program):
            if operands and (program in SHELLS or not {"-c", "-e", "-p", "--eval"}.intersection(words[:3])):
                self._script(operands[0], call, certain, inside, by=program)
        elif "/" in words[0]:
            self._script(words[0], call, certain, inside, by="")
        elif "-m" in call.words and NAMED_AS_A_CHECK.search(program):
            self._add_files(call.folder, _files_of_module(program))

    def _runner(self, program: str, words: list[str], folder: str, certain: bool) -> None:
        names = [name.partition("::")[0] for name in operands_in(words[1:])]
        if program == "unittest":
            names += [file for name in names for file in _files_of_module(name)]
        if any("doctest" in word for word in words):  # Those are code, and their examples are guarded apart.
            names = [name for name in names if not name.endswith(".py")]
        self._add_files(folder, names)
        if program in ("pytest", "py.test"):
            asks = bool(_PYTEST_QUESTIONS.intersection(words))
            self.reach.asks_pytest |= asks
            self.reach.runs_pytest |= certain and not asks and not any("--junit" in word for word in words)

    def _add_files(self, folder: str, names: list[str]) -> None:
        paths = (path_from(folder, name) for name in names)
        self.reach.scripts.update(path for path in paths if self.read(path) is not None)

    def _script(self, name: str, call: Call, certain: bool, inside: str, by: str) -> None:
        beside = _SCRIPTS_OWN_FOLDER.sub("", name)
        places = [
            path_from(call.folder, beside),
            *([path_from(posixpath.dirname(inside), beside)] if inside else []),
        ]
        for path in places:
            if (content := self.read(path)) is None:
                continue
            is_shell = by in (*SHELLS, ".", "source") or bool(re.match(rb"#![^\n]*sh\b", content))
            is_shell |= path.endswith(".sh")
            # A test script also runs and sources the program under test, which is the work's to change.
            is_step = is_shell and (call.words[-1] == name or path.startswith(("scripts/", "tools/")))
            under_test = call.output_is_read or by in (".", "source") or (inside and not is_step)
            if NAMED_AS_A_CHECK.search(path) or not under_test:
                self.reach.scripts.add(path)
                if is_shell:
                    self.command(content.decode(errors="replace"), call.folder, certain=certain, inside=path)
            return

    def _make(self, arguments: list[str], folder: str, certain: bool) -> None:
        names, goals = ["GNUmakefile", "makefile", "Makefile"], []
        for before, word in zip(["", *arguments], arguments, strict=False):
            if before == "-C":
                folder = path_from(folder, word)
            elif before == "-f":
                names = [word]
            elif not re.match(r"-|\d+$|\w+=", word):
                goals.append(word)
        for path in (path_from(folder, name) for name in names):
            if (content := self.read(path)) is not None:
                self.reach.scripts.add(path)
                self._recipes(content.decode(errors="replace"), goals, folder, certain)
                return

    def _recipes(self, makefile: str, goals: list[str], folder: str, certain: bool) -> None:
        text = makefile.replace("\r\n", "\n").replace("\\\n", " ")
        variables = {"MAKE": "make"} | dict(_MAKE_VARIABLE.findall(text))
        for _ in range(3):
            text = re.sub(r"\$[({](\w+)[)}]", lambda use: variables.get(use[1], use[0]).strip(), text)
        rules: dict[str, list[tuple[str, str]]] = {}
        for targets, needs, recipe in _MAKE_RULE.findall(text):
            for target in targets.split():
                rules.setdefault(target, []).append((needs, recipe))
        pending = goals or [target for target in rules if not target.startswith(".")][:1]
        while pending:
            for needs, recipe in rules.pop(target := pending.pop(), []):
                if recipe.strip():
                    self.reach.make_targets.add(path_from(folder, target))
                pending += needs.split()
                for line in recipe.splitlines():
                    self.command(line.lstrip("\t @+-").replace("$$", "$"), folder, certain=certain)

    def _package_script(self, operands: list[str], folder: str, certain: bool) -> None:
        name = next((word for word in operands if word not in ("run", "run-script")), "")
        self.reach.manifests.add(manifest := path_from(folder, "package.json"))
        try:
            scripts = json.loads(self.read(manifest) or b"")["scripts"]
            texts = [scripts.get(prefix + name, "") for prefix in ("pre", "", "post")]
        except (ValueError, LookupError, TypeError, AttributeError):
            return
        for text in texts:
            self.command(str(text), folder, certain=certain)


def _files_of_module(name: str) -> list[str]:
    return [name.replace(".", "/") + ending for ending in (".py", "/__main__.py")]
