#!/bin/sh
# The floor: a task's Git and process steps, with nothing around them. floor.sh MIRROR FOLDER AGENT CHECK
set -eu
git clone --quiet --shared "$1" "$2/work"
cd "$2/work"
"$3"
git add --all
git -c user.name=Floor -c user.email=floor@example.com commit --quiet --message=Work
git clone --quiet --shared . "$2/verify"
cd "$2/verify"
eval "$4"
