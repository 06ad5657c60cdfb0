"""Writing new objects into a repository. Git stores each durably before it names its id."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from uuid import uuid4

from bridge.repository.program import EMAIL, NAME, Git, quoted
from bridge.repository.standing import Standing


class Writer:
    def __init__(self, git: Git, edition: Callable[[], object]) -> None:
        self._scratch = git.folder
        # Not `git mktree` for trees: it reads no configuration, and so would not sync them.
        self._hashers = {
            kind: Standing(git, edition, "hash-object", "-w", "-t", kind, "--no-filters", "--stdin-paths")
            for kind in ("blob", "tree", "commit")
        }

    def blob(self, content: bytes | Path) -> str:
        """A `Path` is read by Git, however large."""
        return self._write("blob", content)

    def tree(self, files: Mapping[str, bytes | Path]) -> str:
        """Of plain files, by path."""
        entries: dict[str, tuple[str, str]] = {}
        folders: dict[str, dict[str, bytes | Path]] = defaultdict(dict)
        for path, content in files.items():
            name, _, rest = path.partition("/")
            if rest:
                folders[name][rest] = content
            else:
                entries[name] = f"100644 {name}", self.blob(content)
        # Git sorts a folder as if its name ended in a slash.
        entries |= {f"{name}/": (f"40000 {name}", self.tree(inside)) for name, inside in folders.items()}
        ordered = [entries[name] for name in sorted(entries)]
        return self._write("tree", b"".join(f"{head}\0".encode() + bytes.fromhex(id) for head, id in ordered))

    def commit(self, tree: str, parents: Iterable[str], message: str) -> str:
        signature = f"{NAME} <{EMAIL}> {int(time.time())} {time.strftime('%z')}"
        lines = [f"tree {tree}", *(f"parent {parent}" for parent in parents)]
        lines += [f"author {signature}", f"committer {signature}", "", message.strip(), ""]
        return self._write("commit", "\n".join(lines).encode(errors="replace"))

    def _write(self, kind: str, content: bytes | Path) -> str:
        if isinstance(content, Path):
            return self._hashers[kind].ask(f"{quoted(str(content))}\n")
        draft = self._scratch / uuid4().hex
        try:
            draft.write_bytes(content)
            return self._write(kind, draft)
        finally:
            draft.unlink(missing_ok=True)
