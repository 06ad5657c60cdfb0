"""The base's own rules for line ends and ignored files, in a form that a candidate cannot override."""

import os
import posixpath
import re
import tempfile
from collections.abc import Collection, Mapping
from pathlib import Path

from bridge.repository.objects import Objects
from bridge.repository.program import quoted, terminated

_CONVERSIONS = ("text", "eol", "crlf", "ident", "filter", "working-tree-encoding")
# info/attributes outranks every .gitattributes. The empty macros outrank a candidate's macros of those names.
NO_CONVERSION = "".join(f"[attr]{name}\n" for name in _CONVERSIONS) + f"* !{' !'.join(_CONVERSIONS)}\n"
_LINE = re.compile(r'\s*(?:"((?:[^"\\]|\\.)*)"|([^\s#!]\S*))\s(.*)')


def files_named(objects: Objects, commit: str, name: str) -> dict[str, bytes]:
    """The content of each file of this name, outermost first."""
    files = objects.files(commit)
    paths = [p for p in files if p.endswith(name) and posixpath.basename(p) == name and files[p].is_file]
    paths.sort(key=lambda path: path.count("/"))
    return dict(zip(paths, objects.blobs([files[path].id for path in paths]), strict=True))


def conversions(attribute_files: Mapping[str, bytes]) -> str:
    """Those lines of a tree's .gitattributes files that change a file's bytes, as one file at the root."""
    macros = {"binary": ["-text"]}
    lines = []
    for path, text in attribute_files.items():
        folder = re.sub(r"([*?\[\\])", r"\\\1", posixpath.dirname(path))
        for match in filter(None, map(_LINE.match, os.fsdecode(text).removeprefix("\ufeff").splitlines())):
            pattern = match[2] or os.fsdecode(
                os.fsencode(match[1]).decode("unicode_escape").encode("latin-1")
            )
            states = [state for word in match[3].split() for state in macros.get(word, [word])]
            states = [state for state in states if state.lstrip("-!").partition("=")[0] in _CONVERSIONS]
            if pattern.startswith("[attr]"):
                macros[pattern.removeprefix("[attr]")] = states
            elif states:
                within = pattern.lstrip("/") if "/" in pattern.rstrip("/") else f"**/{pattern}"
                lines.append(f"{quoted(posixpath.join('/', folder, within))} {' '.join(states)}\n")
    return "".join(lines)


def ignored_at(objects: Objects, commit: str, paths: Collection[str], scratch: Path) -> set[str]:
    """Those of `paths` that the .gitignore files of `commit` match."""
    rules = files_named(objects, commit, ".gitignore") if paths else {}
    if not rules:
        return set()
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        for path, text in rules.items():
            Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, path).write_bytes(text)
        git = objects.git.using(GIT_WORK_TREE=folder)
        # The prefix keeps a name that begins with a colon from being read as pathspec magic.
        asked = terminated(f"./{path}" for path in paths)
        matched = git.records(
            "-C", folder, "check-ignore", "--no-index", "-z", "--stdin", stdin=asked, accept=(0, 1)
        )
    return {path.removeprefix("./") for path in matched}
