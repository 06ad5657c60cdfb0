#!/bin/bash
# The synthetic agent, as Bernstein wants it: it commits, and reports each task that its prompt names.
set -eu
mend
mapfile -t tasks < <(grep -oP '### Task \d+: .*\(id=\K[^)]+' <<<"${*: -1}" | sort -u)
for _ in "${tasks[@]:1}"; do mend; done
git add calc.py note-*
git commit --quiet --message=Work
for task in "${tasks[@]}"; do
    curl --silent --show-error --fail-with-body "$BERNSTEIN_SERVER_URL/tasks/$task/complete" \
        --header "Authorization: Bearer $BERNSTEIN_AUTH_TOKEN" --json '{"result_summary": "Mended add()."}'
done
