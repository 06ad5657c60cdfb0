from django.contrib.postgres.search import SearchVector
from django.db.models import Value

from workflow.models import Task, TaskWords
from workflow.selectors.search import words_in


def index_words(task: Task) -> None:
    words = " ".join(dict.fromkeys(words_in(f"{task.title} {task.goal}")))
    entry = TaskWords(task=task, vector=SearchVector(Value(words), config="simple"))
    TaskWords.objects.bulk_create(
        [entry], update_conflicts=True, unique_fields=["task"], update_fields=["vector"]
    )
