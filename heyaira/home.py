"""Where local state lives. Every command imports this, so it imports next to nothing."""

import os
from pathlib import Path

from workflow.protocol.errors import BadInput


class Home:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.policy = path / "bridge.toml"
        self.node = path / "node.json"
        self.bridge = path / "bridge"
        self.client = path / "client.json"
        self.login = path / "login.json"
        self.receipt_key = path / "receipt-key.pub"
        self.server = path / "server"
        self.stack = path / "stack"
        self.backups = path / "backups"

    @classmethod
    def current(cls) -> "Home":
        """`HEYAIRA_HOME`, or the platform's data folder. Nothing is created."""
        if chosen := os.environ.get("HEYAIRA_HOME"):
            return cls(Path(chosen).expanduser().resolve())
        import platformdirs

        return cls(platformdirs.user_data_path("heyaira").resolve())

    def log(self, process: str) -> Path:
        return self.stack / "logs" / f"{process}.log"

    def create(self) -> "Home":
        from bridge.sandbox.homes import remember_home

        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            message = f"Cannot use {self.path} as HeyAira's home: {error.strerror}. Set HEYAIRA_HOME."
            raise BadInput(message) from None
        remember_home(self.path)
        return self
