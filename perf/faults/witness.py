"""The synthetic agents, and the marks that they leave outside HeyAira.

An agent calls the witness when it starts, is told what to do, and calls again once its files are written. So
the witness knows every run and every piece of finished work, whatever the server or the Bridge believe.
"""

import json
import random
import socketserver
import threading
import uuid
from dataclasses import dataclass

ANSWER = "42"
CHECK = f'test "$(cat answer)" = {ANSWER}'

AGENT = r"""
exec 3<>"/dev/tcp/127.0.0.1/$1"
tr -d '\n' < "$HEYAIRA_TASK_FILE" >&3 && echo >&3
read -r mark deed seconds <&3 || exit 1
echo "$mark: $deed"
case $deed in
  judge) echo '{"results": [{"criterion": "goal", "result": "pass", "evidence": [{"path": "answer"}]}]}' \
           > "$HEYAIRA_REPORT_FILE" ;;
  idle) ;;
  wrong) echo 41 > answer ;;
  *) echo 42 > answer ;;
esac
case $deed in judge|idle) ;; *) echo "$mark" > "work-$mark"; echo written >&3; read -r _ <&3 ;; esac
if [ "$deed" = litter ]; then set -m; (trap '' HUP; exec -a "$2" sleep 900 >/dev/null 2>&1 3>&-) & fi
sleep "$seconds"
if [ "$deed" = crash ]; then kill -9 $$; fi
"""

# What a task's agent does, and its share of the tasks. The verifier agent passes anything.
SCRIPTS = {
    "right": 55,
    "litter": 10,
    "corrected": 15,
    "wrong": 6,
    "crashes once": 6,
    "idle": 3,
    "cancelled": 5,
}


@dataclass
class Run:
    goal: str
    purpose: str
    number: int
    mark: str
    deed: str
    written: bool = False


def deed_of(script: str, number: int) -> str:
    first, later = {
        "corrected": ("wrong", "right"),
        "crashes once": ("crash", "right"),
        "cancelled": ("right", "right"),
    }.get(script, (script, script))
    return first if number == 1 else later


class Witness(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, seed: int) -> None:
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.runs: list[Run] = []
        self.litter = f"fault-run-litter-{uuid.uuid4().hex}"
        self.command = f"bash agent.sh {self.server_address[1]} {self.litter}"
        self._seed = seed
        self._trap = threading.Semaphore(0)
        self._caught = threading.Event()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def set_trap(self) -> None:
        """The next agent that has written its work hangs on until it is ended."""
        self._caught.clear()
        self._trap.release()

    def await_catch(self, seconds: float) -> bool:
        return self._caught.wait(seconds) or not self._trap.acquire(blocking=False)

    def finish_request(self, request, client_address) -> None:
        with request.makefile("rwb", 0) as line:
            task = json.loads(line.readline())
            goal, purpose, number = task["goal"], task["purpose"], task["attempt"]
            deed = "judge" if purpose == "verify" else deed_of(goal.partition(": ")[2], number)
            run = Run(goal, purpose, number, uuid.uuid4().hex, deed)
            self.runs.append(run)
            seconds = random.Random(f"{self._seed} {goal} {purpose} {number}").choice([0, 0, 0.1, 0.3, 1])
            line.write(f"{run.mark} {deed} {seconds}\n".encode())
            if line.readline() == b"written\n":
                run.written = True
                if self._trap.acquire(blocking=False):
                    self._caught.set()
                    line.readline()
                line.write(b"\n")

    def handle_error(self, request, client_address) -> None:
        """The agent was ended in mid-sentence."""
