"""A built-in runtime reports in its last message, which no process in the checkout can overwrite."""

import json
import re
from contextlib import suppress

from workflow.protocol.text import storable

_QUESTION = re.compile(r"^```.*?^```|^(?P<mark>(?:#+ )?[*_`]*QUESTION[*_]*:[*_`]*)", re.MULTILINE | re.DOTALL)
_NO_QUESTION = re.compile(r"\W*((none|null|n/a|no( questions?)?)(\s*[^\w\s?][^?]*)?)?", re.IGNORECASE)
_VERDICT = re.compile(r'\{\s*"results"')


def work_report(answer: str) -> bytes:
    mark = next((found for found in _QUESTION.finditer(answer) if found["mark"]), None)
    summary, asked = (answer[: mark.start()], answer[mark.end() :].strip()) if mark else (answer, "")
    question = None if _NO_QUESTION.fullmatch(asked) else asked
    return json.dumps({"summary": summary.strip(), "question": question}).encode()


def verifier_report(answer: str) -> bytes | None:
    """Models wrap JSON in fences and prose. Of two verdicts neither is taken: one may be a quotation."""
    starts = [found.start() for found in _VERDICT.finditer(answer)]
    with suppress(ValueError, RecursionError):
        if len(starts) == 1:
            answer = answer[starts[0] : json.JSONDecoder().raw_decode(answer, starts[0])[1]]
    return storable(answer).strip().encode() or None
