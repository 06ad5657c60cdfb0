from workflow.models import Task, direct
from workflow.protocol import limits
from workflow.protocol.text import clip
from workflow.selectors.search import words_in

_INDEX = """
INSERT INTO workflow_taskwords (task_id, vector) VALUES (%s, to_tsvector('simple', %s))
ON CONFLICT (task_id) DO UPDATE SET vector = excluded.vector
"""


def index_words(task: Task) -> None:
    words = " ".join(dict.fromkeys(words_in(f"{task.title} {task.goal}")))
    # Normalising can make a text several times longer, and Postgres refuses a vector past 1 MiB.
    words = clip(words, limits.GOAL_BYTES + limits.TITLE_BYTES)
    direct.rows(_INDEX, task.pk, words)
