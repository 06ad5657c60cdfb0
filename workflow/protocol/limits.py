"""Every limit, by name. Input past one is refused; output past one keeps its head and tail."""

KIB = 1024
MIB = 1024 * KIB

# Input
REQUEST_BYTES = 1 * MIB  # An operator's request, and a task, plan or policy file.
REQUESTS_PER_MINUTE = 12_000  # Requests of one caller.
REGISTRATIONS_PER_MINUTE = 60  # Registrations of OAuth clients.
GOAL_BYTES = 256 * KIB  # A task's goal.
NOTE_BYTES = 64 * KIB  # A note given with a retry.
COMMAND_BYTES = 8 * KIB  # One shell command.
DESCRIPTION_BYTES = 8 * KIB  # A criterion's description, a profile's note, a reason to cancel.
TITLE_BYTES = 512  # A title, a label or another single line.
PATH_BYTES = 4 * KIB  # A path, a pattern or an address.
NAME_CHARACTERS = 100  # The name of a node, workspace, profile or criterion.
CRITERIA_PER_TASK = 100  # Not counting the built-in ones.
ITEMS_PER_LIST = 500  # Paths, patterns or labels in one field.
PARENTS_PER_TASK = 500  # Entries in `after`.
TASKS_PER_PLAN = 1000  # Tasks created by one plan.
WORK_ATTEMPTS = 50  # The highest `max_work_attempts`.
LONGEST_DEADLINE_SECONDS = 7 * 24 * 3600  # The highest deadline that a task may set.
WEBHOOKS_PER_PROJECT = 50  # Webhooks and notifications together.
PAGE_ROWS = 500  # The most rows that a page may be asked for.
NODES_AT_ONCE = 50  # Nodes on a page of the overview, or offered as choices.
PAGE_BYTES = 64 * KIB  # A page of history, log or diff ends once it holds this much, unless asked for more.
MOST_PAGE_BYTES = MIB  # The most that such a page may be asked for.
WAIT_SECONDS = 50  # The longest that the server holds a reply.

# Output of agents and checks
FEEDBACK_BYTES = 8 * KIB  # One summary, question, detail or criterion's feedback.
EVIDENCE_PER_CRITERION = 50  # References that a verdict keeps for one criterion.
REPORT_FILE_BYTES = 1 * MIB  # An agent's report.
TEST_REPORT_BYTES = 64 * MIB  # A JUnit report.
CITED_LINES_BYTES = 1 * KIB  # The excerpt kept of cited lines.
RECEIPT_BYTES = 32 * MIB  # A receipt that is read for verification.
TRANSCRIPT_ENTRY_BYTES = 2 * KIB  # One message or tool result in the readable transcript.
NODE_REQUEST_BYTES = 8 * MIB  # A node's request.
LOG_CHUNK_BYTES = 32 * KIB  # Output sent in one event.
LOG_HEAD_BYTES = 2 * MIB  # The start of each log stream that reaches the server.
LOG_TAIL_BYTES = 256 * KIB  # The end of a stream, kept when its middle is cut.
LOG_KEPT_BYTES = 128 * MIB  # The start of each log stream that the node keeps.
AGENT_LINE_BYTES = 8 * MIB  # One line of an agent CLI's event stream.
SHORTEST_SECRET_CHARACTERS = 6  # Shorter values are not masked in logs.
SHORTEST_PASSWORD_CHARACTERS = 4  # Shorter passwords are not kept out of commits.
SECRET_FILE_BYTES = 64 * KIB  # A larger file is not searched for secrets to mask.
SECRET_FILES = 50  # Files that are searched for secrets to mask.
DIFF_FILE_BYTES = 128 * KIB  # One file's patch, as shown.
DIFF_PATCH_BYTES = 8 * MIB  # All patches of one diff, as shown.
DIFF_FILES = 10_000  # Files listed in one diff.

# Time and retries
PREPARATION_SECONDS = 1800  # One run of setup, or one Git command.
FIRST_OUTPUT_SECONDS = 120  # Until an agent CLI's first output.
MCP_HANDSHAKE_SECONDS = 90  # Until a profile's MCP server answers.
PROVIDER_TRIES = 6  # Refusals by a provider before the run is ended.
PROVIDER_RETRY_SECONDS = 60  # How long an agent CLI may keep retrying its provider.
LOGIN_TRIES = 3  # Refusals of the login before the run is ended.
SETTLEMENT_SECONDS = 600  # Allowed for settling, once the agent has exited.
STOP_GRACE_SECONDS = 5  # Between TERM and KILL.
RESULT_GRACE_SECONDS = 3  # For an agent CLI to exit after its final result.
PROBE_SECONDS = 30  # The sandbox's self-test.
HEARTBEAT_SECONDS = 10  # The longest gap between a node's heartbeats.
SWEEP_SECONDS = 5  # The longest gap between sweeps.
SWEEP_ROWS = 200  # Rows of one kind that a sweep takes at once.
SETTLEMENT_TRIES = 5  # Runs of a failing settlement before its task blocks.
TRANSACTION_TRIES = 3  # Runs of a transaction that Postgres ends to break a deadlock.
STALLED_TRANSACTION_SECONDS = 60  # Until Postgres takes the locks of a server process that fell silent.
UNSENT_BELLS = 10_000  # Messages that a server process holds while Redis does not answer.
AUTOMATIC_RETRIES = 5  # Retries that `retry_on` may make.
RETRY_BACKOFF_SECONDS = 2  # Before the first automatic retry; it doubles with each.
DELIVERY_SECONDS = 10  # For a webhook's receiver to answer.
DELIVERIES_AT_ONCE = 4  # To one receiver.
DELIVERY_TRIES = 12  # Tries of one announcement.
ENROLMENT_CODE_SECONDS = 3600  # How long a code from `heyaira node add` lasts.
IDEMPOTENCY_SECONDS = 30 * 24 * 3600  # How long an idempotency key is remembered.
LOGIN_LINK_SECONDS = 120  # How long a link from `heyaira open` lasts.

# The Work Center
LOGIN_FAILURES = 5  # Wrong passwords before a lockout.
LOCKOUT_SECONDS = 900  # How long that lockout lasts.
GROUP_ROWS = 25  # Tasks shown in one group of the home page.
WORKSPACE_CHOICES = 200  # Workspaces that a filter offers.
MARKDOWN_CHARACTERS = 16 * KIB  # Longer text is not rendered as Markdown.
PIECE_LINES = 400  # Lines of a log or diff that a page loads at once.
PIECE_FILES = 200  # Names of changed files that a page loads at once.
TRANSCRIPT_LINES = 14  # Lines of live output on a task's first tab.
ADMIN_ROWS = 500  # Rows that a list in the admin pages through.
HIGHLIGHTED_LINE_CHARACTERS = 500  # Longer lines get no syntax colours.
TIMELINE_STEPS = 60  # Phases shown in a task's timeline.
INSIGHT_TASKS = 500  # The latest tasks that Insights draws on.
REFRESH_SECONDS = 15  # The longest that a live page goes without a fresh look.

# The command line
REPLY_SECONDS = WAIT_SECONDS + 20  # Silence after which a request counts as lost.
FIRST_CONTACT_SECONDS = 10  # How long `run` and `wait` try a server that has not answered yet.
OUTAGE_SECONDS = 120  # How long they ride out the loss of one that has.

# The node
SLOTS = 256  # The highest `slots`.
NODE_CALL_SECONDS = 15  # For the server to answer a node.
EVENT_BATCH_BYTES = 1 * MIB  # Events sent in one request.
EARLIER_SETTINGS = 100  # Replaced settings of a workspace that its earlier tasks may still use.
NODE_CALL_FAULTS = 100  # Server faults in a row before a node gives a call up.
SPARE_HANDOVERS = 20  # Handovers that are kept although no task needs them just now.
HANDOVER_SECONDS = 30 * 24 * 3600  # How long any handover is kept.
FREE_DISK_BYTES = 16 * MIB  # With less free space, the disk counts as full.
FREE_DISK_FILES = 100  # Likewise for free inodes.
FREEZE_RETRY_SECONDS = 60  # The longest gap between tries at keeping work that could not be frozen.
CLEAN_UP_SECONDS = 600  # Between an idle node's clean-ups.
SHUTDOWN_SECONDS = 30  # For a stopping Bridge to keep the work in hand.
SANDBOX_RETRY_SECONDS = 30  # Before a sandbox that failed its self-test is tried again.

# Disk on a node, for each workspace
HISTORIES_KEPT = 3  # Packed histories that checkouts borrow objects from.
HISTORY_LAG_COMMITS = 200  # How far a base may be ahead of a history that it reuses.
PACKAGE_CACHE_BYTES = 4096 * MIB  # A cache past this, and past twice its first size, is emptied.
KEPT_COMMANDS = 20  # Agent commands of earlier runs that stay allowed when no task needs them.
DISCARDS_UNDER_WAY = 8  # Checkouts being removed in the background.
LISTED_FILES = 20_000  # Paths of recent commits that are kept in memory; at least four commits are.
EXPECTED_CHECKOUTS = 8  # Checkouts of one workspace that are begun before their attempt is claimed.
EXPECTED_SECONDS = 60  # How long one of them waits for it.
SPARE_CHECKOUTS = 2  # Checkouts of a large repository that are kept in stock.
SPARE_FROM_FILES = 1000  # The size of repository from which they are.

# The embedded stack
STACK_START_SECONDS = 120  # For the stack to become ready.
STACK_STOP_SECONDS = 30  # For one of its processes to stop before it is killed.
STACK_RESTART_SECONDS = 5  # The longest pause before a dead process is started again.
STACK_LOG_BYTES = 8 * MIB  # One process's log, before it is rotated.

# Delivery
REMOTE_SILENCE_SECONDS = 120  # For a Git remote over HTTP to send or take anything.
ADOPTED_BYTES = 64 * MIB  # An agent's own commits are kept as they are up to this size.
MERGE_TRIES = 3  # Tries of a merge whose target keeps moving.
HOOK_SECONDS = 300  # One run of a node's hook.
HOOK_MEMORY_SECONDS = 7 * 24 * 3600  # How long a node remembers that a hook has run.
