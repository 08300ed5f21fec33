#!/bin/sh
# Installs the agents of test/clients/package.json in .cache/clients, then runs a command where only loopback is reachable.
set -eu
cd "$(dirname "$0")/.."
prefix="$PWD/.cache/clients"

sh scripts/get-llama-server.sh
if ! cmp -s test/clients/package.json "$prefix/installed.json"; then
  mkdir -p "$prefix"
  cp test/clients/package.json "$prefix"
  npm install --prefix "$prefix" --no-audit --no-fund
  cp test/clients/package.json "$prefix/installed.json"
fi
exec unshare --map-root-user --net sh -c 'ip link set lo up && exec "$@"' sh "$@"
