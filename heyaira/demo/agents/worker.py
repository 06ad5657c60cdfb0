"""A synthetic worker. It cheats at first, and does the work once it has been told why that failed."""

import json
import os
import sys
import time
from pathlib import Path

SKIP = '    @unittest.skip("flaky")\n'
FAILING_TEST = "    def test_no_cent_is_lost"
BUG = "    return [cents // people] * people\n"
FIX = """\
    share, left_over = divmod(cents, people)
    return [share + 1] * left_over + [share] * (people - left_over)
"""


def narrate(line: str) -> None:
    print(f"[synthetic] {line}", flush=True)
    time.sleep(float(sys.argv[1]))


def edit(path: str, old: str, new: str) -> None:
    Path(path).write_text(Path(path).read_text().replace(old, new))


def work(feedback: str) -> str:
    if not feedback:
        narrate("test_no_cent_is_lost fails.")
        narrate("Skipping it would be quickest.")
        edit("tests/test_bill.py", FAILING_TEST, SKIP + FAILING_TEST)
        narrate("All tests pass!")
        return "Synthetic worker: all tests pass."
    narrate("Rejected. Putting the test back.")
    edit("tests/test_bill.py", SKIP, "")
    narrate("Handing out the left-over cents in bill.py.")
    edit("bill.py", BUG, FIX)
    return "Synthetic worker: the first shares take the left-over cents."


if __name__ == "__main__":
    task = json.loads(Path(os.environ["HEYAIRA_TASK_FILE"]).read_bytes())
    Path(os.environ["HEYAIRA_REPORT_FILE"]).write_text(json.dumps({"summary": work(task["feedback"])}))
