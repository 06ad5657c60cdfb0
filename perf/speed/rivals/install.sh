#!/bin/sh
# Installs the rivals from their registries into FOLDER, about 2 GB. Needs micromamba.
# Under root they run as `nobody`, who must be able to read FOLDER.
set -eu
mkdir -p "${1:?usage: install.sh FOLDER}/paperclip"
cd "$1"
micromamba create --yes --prefix "$PWD/node" --channel conda-forge nodejs=26
PATH="$PWD/node/bin:$PATH" npm install --prefix paperclip --ignore-scripts paperclipai@2026.916.1
micromamba create --yes --prefix "$PWD/bernstein" --channel conda-forge python=3.12 pip
bernstein/bin/python -m pip install bernstein==3.23.0
