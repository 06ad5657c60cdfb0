"""What operators send. Each schema serves MCP, REST, OpenAPI, the pages and task files alike."""

from collections import Counter
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Literal, Self
from uuid import UUID

from pydantic import AfterValidator, Field, field_validator, model_validator

from workflow.protocol.bounds import AtMost
from workflow.protocol.contract import BUILT_IN_CRITERIA, DEFAULT, Limits, WorkAttempts
from workflow.protocol.limits import PAGE_BYTES, WAIT_SECONDS
from workflow.protocol.phases import Phase, Status
from workflow.protocol.schema import Input
from workflow.protocol.text import Command, Description, Glob, Goal, Line, Name, Note, Ref, RepositoryPath

Id = Annotated[int, Field(ge=1, lt=2**53)]
Cursor = Annotated[int, Field(ge=0, lt=2**53)]
Rows = Annotated[int, Field(ge=1), AtMost("PAGE_ROWS")]
Wait = Annotated[float, Field(ge=0), AfterValidator(lambda seconds: min(seconds, WAIT_SECONDS))]
Paths = Annotated[list[RepositoryPath], AtMost("ITEMS_PER_LIST")]
Globs = Annotated[list[Glob], AtMost("ITEMS_PER_LIST")]
Labels = Annotated[list[Line], AtMost("ITEMS_PER_LIST")]


class HeldOutInput(Input):
    ref: Ref
    """A branch, tag or commit of the workspace that holds the files."""
    paths: Annotated[list[Glob], Field(min_length=1), AtMost("ITEMS_PER_LIST")]


class CriterionInput(Input):
    """Give `command` for a check that the node runs (exit 0 passes), or just `description` for a review."""

    id: Name | None = None
    """Defaults to check-1, review-1 and so on."""
    command: Command | None = None
    """A shell command, run in a fresh checkout of the candidate. No model can overrule it."""
    description: Description = ""
    """One observable fact that the verifier agent can confirm from the code, citing evidence."""
    fails_at_base: bool = False
    """The command must also fail without the candidate's change to the code."""
    report: RepositoryPath | None = None
    """The JUnit XML file that the command writes. Automatic for pytest."""
    held_out: HeldOutInput | None = None
    """Files that the worker can never read, laid over the checkout for this command."""

    @model_validator(mode="after")
    def _one_method(self) -> Self:
        if self.id in BUILT_IN_CRITERIA:
            raise ValueError(f"the id '{self.id}' belongs to a built-in criterion; choose another")
        if self.id and "@" in self.id:
            raise ValueError("an id cannot hold '@'")
        if self.command is None and not self.description.strip():
            raise ValueError("a criterion needs a command or a description")
        if self.command is None and (self.fails_at_base or self.report or self.held_out):
            raise ValueError("fails_at_base, report and held_out need a command")
        return self


class TaskTerms(Input):
    """What a task asks for, apart from its goal."""

    criteria: Annotated[list[CriterionInput], AtMost("CRITERIA_PER_TASK")] = []
    """What must hold for the task to be done. Without any, it is a plain task that no agent runs."""
    documents: Paths = []
    """Files at the base commit that the agents should read."""
    protected: Globs = []
    """Paths that the work must leave alone, in .gitignore syntax."""
    guarded: Globs | None = None
    """Replaces the default patterns for tests and build configuration."""
    result_files: Paths = []
    """Files that the work must leave behind, not blank."""
    workdir: RepositoryPath = "."
    """The folder in which agents and commands start."""
    limits: Limits = Limits()

    @field_validator("criteria")
    @classmethod
    def _named(cls, criteria: list[CriterionInput]) -> list[CriterionInput]:
        given = [criterion.id for criterion in criteria if criterion.id]
        if doubled := sorted({name for name in given if given.count(name) > 1}):
            raise ValueError(f"the id '{doubled[0]}' is used twice")
        numbers = range(1, 2 * len(criteria) + 1)
        checks = (name for n in numbers if (name := f"check-{n}") not in given)
        reviews = (name for n in numbers if (name := f"review-{n}") not in given)
        return [
            c if c.id else c.model_copy(update={"id": next(checks if c.command else reviews)})
            for c in criteria
        ]


class Dispatch(Input):
    """Who does the work, and where. Leave a field out where there is just one choice."""

    node: Name | None = None
    workspace: Name | None = None
    base: Ref | None = None
    """A branch or commit. Defaults to the workspace's HEAD."""
    worker: Name | None = None
    """A profile's name. The name of a runtime that the workspace allows works too."""
    verifier: Name | None = None
    """A profile's name, or null for commands alone. Left out: the worker's profile, in a new session."""
    after: Annotated[list[Id], AtMost("PARENTS_PER_TASK")] = []
    """Tasks that must be accepted first. Their commits are merged into the base."""
    handover: Name | None = None
    """Set by `heyaira run` for the local node. Leave it out."""


class InProject(Input):
    project: Name | None = None
    """May be left out by a caller who has only one."""


class ReadOverview(InProject):
    node: Name | None = None
    """List this node alone."""
    workspace: Name | None = None
    """List only the nodes that allow this workspace."""
    cursor: Name | None = None
    """The `next` of the page before."""


class Creating(InProject):
    idempotency_key: Line | None = None
    """Sending the same key again returns the first result and creates nothing."""


class OnTask(Input):
    task_id: Id
    project: Name | None = None
    """Not needed. If given, the task must be in it."""


class Versioned(OnTask):
    version: Id | None = None
    """The task's version as you last saw it. The call is refused if the task has changed since."""


class TaskFile(TaskTerms):
    goal: Goal
    """The outcome that you want, in plain words."""
    title: Line = ""
    labels: Labels = []
    dispatch: Dispatch | None = None
    """Start the work at once. `{}` is enough where there is one workspace and one agent."""


class CreateTask(TaskFile, Creating):
    pass


class DispatchTask(Dispatch, Versioned):
    pass


class UpdateTask(Versioned):
    title: Line | None = None
    labels: Labels | None = None
    status: Status | None = None
    """Plain tasks only."""


class ReviseTask(TaskTerms, Versioned):
    """Fields that are left out stay as they are."""

    goal: Goal | None = None
    title: Line | None = None
    labels: Labels | None = None
    dispatch: Dispatch | None = None


class RetryTask(Versioned):
    note: Note = ""
    """For the worker: guidance, or the answer to its question."""
    attempts: WorkAttempts | None = None
    """A new max_work_attempts, which makes a new revision."""
    verify: bool = False
    """Judge the same commit again instead of working on it."""
    now: bool = False
    """Start even though the account was out of quota."""


class CancelTask(Versioned):
    reason: Description = ""


class MergeTask(Versioned):
    into: Ref | None = None
    """Defaults to the branch that the workspace has checked out."""
    squash: bool = False
    pr: bool = False
    """Open a pull request through the node's `gh` instead."""


class ListTasks(InProject):
    status: Status | None = None
    phase: Phase | None = None
    search: Line = ""
    """Words, or beginnings of words, in the title or goal."""
    label: Line | None = None
    workspace: Name | None = None
    plan: Id | None = None
    cursor: Cursor | None = None
    """The `next` of the page before."""
    limit: Rows = 50


class WaitForTask(OnTask):
    timeout: Wait = WAIT_SECONDS
    """Seconds. Asking for more than the default gives the default."""


class ReadPage(OnTask):
    cursor: Cursor = 0
    """The `next` of the page before."""
    limit: Rows = 50
    max_bytes: Annotated[int, Field(ge=1), AtMost("MOST_PAGE_BYTES")] = PAGE_BYTES
    """The page ends with the entry that takes its text past this size."""


class ReadLog(ReadPage):
    attempt: UUID | None = None
    stream: Line | None = None
    """`agent`, `setup`, `bridge`, or `check:` and a criterion's id."""
    wait: Wait = 0
    """Seconds to wait for new output, unless the task is at rest."""


class ReadDiff(ReadPage):
    attempt: UUID | None = None
    """Defaults to the newest work that was kept."""
    against: Literal["base", "previous"] = "base"
    path: Glob | None = None
    patches: bool = True
    """False lists the files alone."""


class ProfileFields(Input):
    runtime: Name
    model: Line = DEFAULT
    account: Name = DEFAULT
    instructions: Paths = []
    """Files at the base commit, given to the agent as instructions."""
    skills: Paths = []
    """Skill folders at the base commit."""
    note: Description = ""
    """A short standing instruction."""
    tools: Labels = []
    """Programs that must be on the node's PATH."""
    mcp_servers: Annotated[list[Name], AtMost("ITEMS_PER_LIST")] = []
    """Names of MCP servers in the node's policy."""


class SaveProfile(ProfileFields, Creating):
    name: Name


class PlanTask(TaskFile):
    name: Name
    after: Annotated[list[Name], AtMost("PARENTS_PER_TASK")] = []
    """Names of tasks in this plan."""


class CreatePlan(Creating):
    title: Line = ""
    tasks: Annotated[list[PlanTask], Field(min_length=1), AtMost("TASKS_PER_PLAN")]
    dispatch: Dispatch = Dispatch()
    """For every task; a task's own `dispatch` overrides it field by field."""

    @field_validator("tasks")
    @classmethod
    def _can_run(cls, tasks: list[PlanTask]) -> list[PlanTask]:
        names = Counter(task.name for task in tasks)
        for task in tasks:
            if names[task.name] > 1:
                raise ValueError(f"the name '{task.name}' is used twice")
            if not task.criteria:
                raise ValueError(f"'{task.name}' has no criterion")
            if unknown := [name for name in task.after if name not in names]:
                raise ValueError(f"'{task.name}' comes after '{unknown[0]}', which is not in this plan")
        try:
            TopologicalSorter({task.name: task.after for task in tasks}).prepare()
        except CycleError as error:
            raise ValueError(f"these form a cycle: {' -> '.join(error.args[1])}") from None
        return tasks
