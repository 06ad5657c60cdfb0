"""macOS: the rules as a Seatbelt profile, in which a later rule overrides an earlier one."""

from pathlib import Path

from bridge.sandbox.rules import Right, Rule

PROGRAM = Path("/usr/bin/sandbox-exec")

_ALWAYS = """\
(version 1)
(allow default)
(deny file-write*)
(allow file-write* (subpath "/dev"))
(deny signal process-info* (target others))
(allow signal process-info* (target same-sandbox))
(deny appleevent-send lsopen job-creation)
(deny network-outbound (remote unix-socket))
(allow network-outbound (remote unix-socket (path-literal "/private/var/run/mDNSResponder")))
(deny mach-lookup (global-name "com.apple.SecurityServer" "com.apple.securityd.xpc"))
"""
# Metadata stays readable: resolving a path looks at every folder above it.
_DENY = "(deny file-read-data file-read-xattr file-write* {0})\n"
_TEMPLATES = {
    Right.PRIVATE: _DENY,
    Right.HIDE: _DENY,
    Right.READ: "(allow file-read-data file-read-xattr {0})\n(deny file-write* {0})\n",
    Right.WRITE: (
        "(allow file-read-data file-read-xattr file-write* {0})\n"
        "(allow network-outbound (remote unix-socket {0}))\n"
    ),
}


def wrapper(program: Path, rules: list[Rule]) -> list[str]:
    """Paths travel as parameters, so no file name is ever read as profile text."""
    profile = _ALWAYS
    argv = [str(program)]
    for number, rule in enumerate(rule for rule in rules if not rule.source):
        profile += _TEMPLATES[rule.right].format(f'(subpath (param "PATH_{number}"))')
        argv += ["-D", f"PATH_{number}={rule.path}"]
    return [*argv, "-p", profile]
