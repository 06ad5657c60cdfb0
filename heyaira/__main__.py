"""Where the `heyaira` command starts."""

import atexit
import gc
import os
import sys


def main() -> None:
    try:
        os.getcwd()  # noqa: PTH109
    except FileNotFoundError:
        print("heyaira: The working folder no longer exists. Change to another.", file=sys.stderr)
        sys.exit(2)

    # The user's project may have a `workflow`, a `bridge` or a `click` of its own on PYTHONPATH.
    # os.path, because nothing more may be imported until those are out of the way.
    ours = os.path.dirname(os.path.dirname(__file__))  # noqa: PTH120
    theirs = {os.path.abspath(entry) for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep)}  # noqa: PTH100
    sys.path[:] = [entry for entry in sys.path if entry == ours or entry not in theirs]

    # A command's time goes mostly to imports, which make no garbage, and to searching every installed
    # package for pydantic plug-ins, of which we use none.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "__all__"

    from heyaira import cli

    cli.main()


if __name__ == "__main__":
    main()
