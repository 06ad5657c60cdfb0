"""A user's repository, made with none of the developer's Git configuration."""

import os
import subprocess

SAMPLE = {
    "add.sh": "echo $(($1 - $2))\n",
    "test.sh": 'sum=$(sh add.sh 2 3)\n[ "$sum" = 5 ] || { echo "2 + 3 gave $sum"; exit 1; }\n',
}


class Repository:
    def __init__(self, path, files=SAMPLE):
        self.path = path
        path.mkdir(parents=True, exist_ok=True)
        self.git("init", "--initial-branch=main")
        self.git("config", "gc.autoDetach", "false")  # Else a large commit leaves a gc running behind it.
        self.git("config", "user.name", "Test")
        self.git("config", "user.email", "test@example.com")
        self.commit(files)

    def git(self, *arguments):
        env = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        result = subprocess.run(["git", *arguments], cwd=self.path, env=env, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    def commit(self, files, message="Change"):
        for name, text in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(text)
        self.git("add", "--all")
        self.git("commit", "--message", message)
        return self.git("rev-parse", "HEAD")

    def read(self, commit, path):
        return self.git("show", f"{commit}:{path}")
