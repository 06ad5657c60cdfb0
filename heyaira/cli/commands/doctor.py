import sys
from dataclasses import asdict

import click

from heyaira.cli.exits import Exit
from heyaira.cli.output import folded, json_option, one_line, print_json, say, styled
from heyaira.home import Home
from heyaira.stack.diagnosis import examine

_COLOURS = {"ok": "green", "note": "yellow", "problem": "red"}


@click.command()
@json_option
def doctor(as_json: bool) -> None:
    """Check Git, the stack or node, the sandbox and each runtime. Exits 1 if there is a problem."""
    findings = list(examine(Home.current()))
    healthy = all(finding.state != "problem" for finding in findings)
    if as_json:
        print_json({"ok": healthy, "findings": [asdict(finding) for finding in findings]})
    else:
        width = max(len(finding.subject) for finding in findings) + 2
        for finding in findings:
            state = styled(f"{finding.state:9}", _COLOURS[finding.state])
            say(state, finding.subject.ljust(width), folded(one_line(finding.detail), 9 + width))
            if finding.remedy:
                say(" " * (9 + width), folded(finding.remedy, 9 + width))
    if not healthy:
        sys.exit(Exit.NOT_DONE)
