"""Every HeyAira home of this user, so that one home's agents cannot read another's credentials."""

import hashlib
from contextlib import suppress
from pathlib import Path

import platformdirs


def _register() -> Path:
    return platformdirs.user_state_path("heyaira-homes")


def remember_home(home: Path) -> None:
    # Already there, or this user has nowhere to write; a home is always hidden from its own agents.
    with suppress(OSError):
        home = home.resolve()
        _register().mkdir(mode=0o700, parents=True, exist_ok=True)
        (_register() / hashlib.sha256(bytes(home)).hexdigest()[:16]).symlink_to(home)


def known_homes() -> list[Path]:
    homes = [platformdirs.user_data_path("heyaira").resolve()]
    for link in _register().glob("*"):
        with suppress(OSError):
            if link.exists():
                homes.append(link.readlink())
            else:
                link.unlink()
    return homes
