from django.contrib.postgres.search import SearchVector
from django.db.models import Value

from workflow.models import Task, TaskWords
from workflow.protocol import limits
from workflow.protocol.text import clip
from workflow.selectors.search import words_in


def index_words(task: Task) -> None:
    words = " ".join(dict.fromkeys(words_in(f"{task.title} {task.goal}")))
    # Normalising can make a text several times longer, and Postgres refuses a vector past 1 MiB.
    words = clip(words, limits.GOAL_BYTES + limits.TITLE_BYTES)
    entry = TaskWords(task=task, vector=SearchVector(Value(words), config="simple"))
    TaskWords.objects.bulk_create(
        [entry], update_conflicts=True, unique_fields=["task"], update_fields=["vector"]
    )
