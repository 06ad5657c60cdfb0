"""Backing up and restoring a server's state, whether its database is embedded or not."""

import tempfile
from pathlib import Path

from heyaira.home import Home
from heyaira.stack import archive, control
from heyaira.stack.alone import servers_alone
from heyaira.stack.launch import Launch, Settings, given_settings
from heyaira.stack.preparation import stamp_file
from workflow.protocol.errors import BadInput, Conflict


def back_up(home: Home, target: Path) -> None:
    """A running stack carries on: the dump is one consistent snapshot."""
    if not target.parent.is_dir():
        raise BadInput(f"The folder {target.parent} does not exist.")
    with control.turn(home):
        if not (settings := control.current(home)):
            launch = _with_keys(_while_down(home))
            with servers_alone(launch):
                archive.write_backup(launch, target)
            return
    archive.write_backup(_with_keys(Launch(home, settings)), target)


def restore(home: Home, source: Path, *, replace: bool) -> Path | None:
    """Returns the backup that was first taken of the state that it replaced."""
    with control.turn(home), tempfile.TemporaryDirectory(dir=home.server) as name:
        unpacked = Path(name)
        archive.unpack(source, unpacked)
        if control.current(home):
            raise Conflict("The stack is running. Stop it with `heyaira down`, then restore.")
        launch = _while_down(home)
        given_key = launch.settings.given.get("HEYAIRA_SECRET_KEY")
        if given_key and given_key != (unpacked / archive.SECRET_KEY).read_text():
            raise BadInput(f"Set HEYAIRA_SECRET_KEY to the backup's own: `unzip -p {source} secret-key`.")
        with servers_alone(launch):
            occupied = launch.signing_key.exists() or archive.has_tables(launch)
            if occupied and not replace:
                raise Conflict("This server has state already. Add --replace to back that up and replace it.")
            kept = archive.keep_backup(launch, "before-restore") if occupied else None
            stamp_file(home).unlink(missing_ok=True)
            archive.load(launch, unpacked)
        return kept


def _while_down(home: Home) -> Launch:
    control.stop(home)
    return Launch(home, Settings.choose(home, control.DEFAULT_PORT, given_settings()))


def _with_keys(launch: Launch) -> Launch:
    if not launch.signing_key.exists():
        raise BadInput(f"Nothing to back up: there is no signing key at {launch.signing_key}.")
    return launch
