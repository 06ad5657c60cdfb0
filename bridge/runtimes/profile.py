"""A profile's instructions and skills, read at the base commit and laid out for one run."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Self

from bridge.errors import Blocked
from bridge.prompts import Guidance, Skill
from bridge.runtimes.folder import AgentFolder
from workflow.protocol.contract import ProfileSnapshot
from workflow.protocol.reasons import Reason

Files = Mapping[str, bytes]
ReadBase = Callable[[str], Files]
"""The file at a path of the base commit, or all files below it, by their paths. Empty if there is none."""

PERSONAL = "~/"
"""Marks a skill as one of the account's own, by name."""

_SKILL_FILE = "SKILL.md"
_DESCRIPTION = re.compile(r"^description:[ >|+-]*(.*(?:\r?\n[ \t]+.*)*)", re.MULTILINE)


@dataclass
class Materials:
    note: str
    instructions: dict[str, bytes]
    skills: dict[str, Files]
    """By the profile's path; each one's files by their paths inside it."""

    @classmethod
    def read(cls, profile: ProfileSnapshot, read_base: ReadBase) -> Self:
        materials = cls(profile.note, {}, {})
        for path in profile.instructions:
            if not (files := read_base(path)):
                raise Blocked(Reason.PREPARATION_FAILED, f"The base commit has no instructions at {path}.")
            materials.instructions.update(files)
        for path in profile.skills:
            if not path.startswith(PERSONAL):
                inside = {
                    str(PurePosixPath(name).relative_to(path)): d for name, d in read_base(path).items()
                }
                materials._add_skill(path, inside, "the base commit")
        return materials

    def add_personal_skill(self, path: str, skills: Path) -> None:
        root = skills / PurePosixPath(path).name
        files = {str(file.relative_to(root)): file.read_bytes() for file in root.rglob("*") if file.is_file()}
        self._add_skill(path, files, "the account's own skills")

    def _add_skill(self, path: str, files: Files, source: str) -> None:
        if _SKILL_FILE not in files:
            raise Blocked(Reason.PREPARATION_FAILED, f"There is no skill {path}/{_SKILL_FILE} in {source}.")
        self.skills[path] = files

    def lay_out(self, folder: AgentFolder) -> Guidance:
        skills = []
        for number, (path, files) in enumerate(self.skills.items(), 1):
            name = PurePosixPath(path).name
            root = f"skills/{number}-{name}"
            for file, data in files.items():
                folder.write(f"{root}/{file}", data, 0o700 if data.startswith(b"#!") else 0o600)
            described = _DESCRIPTION.search(_text(files[_SKILL_FILE]))
            description = " ".join(described[1].split()) if described else ""
            skills.append(Skill(name, description, folder.path / root / _SKILL_FILE))
        return Guidance(self.note, {path: _text(data) for path, data in self.instructions.items()}, skills)


def _text(data: bytes) -> str:
    return data.decode("utf-8-sig", "replace")
