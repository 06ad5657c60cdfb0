#!/bin/bash
# The synthetic worker or reviewer, as Paperclip wants it: it finds its worktree, runs COMMAND there, and
# says done. paperclip_agent.sh MARK COMMAND FINISHED
set -eu
echo "$EPOCHREALTIME" >"$1"
call() {
    curl --silent --show-error --fail-with-body "$PAPERCLIP_API_URL/api/$1" "${@:2}" \
        --header "Authorization: Bearer $PAPERCLIP_API_KEY" --header "X-Paperclip-Run-Id: $PAPERCLIP_RUN_ID"
}
run=$(call "heartbeat-runs/$PAPERCLIP_RUN_ID")
[[ $run =~ \"issueId\":\"([^\"]+) ]]
issue=${BASH_REMATCH[1]}
[[ $run =~ \"worktreePath\":\"([^\"]+) ]]
cd "${BASH_REMATCH[1]}"
eval "$2"
call "issues/$issue" --request PATCH --json '{"status": "done", "comment": "Finished."}'
echo "$issue" >>"$3"
