#!/bin/sh
# Puts Go, pytest-xdist and an offline Maven repository in .cache/runners, then runs a command with them.
set -eu
cd "$(dirname "$0")/.."
prefix="$PWD/.cache/runners"
export PATH="$prefix/python/bin:$PATH:$prefix/go/bin"

if ! command -v cargo >/dev/null || ! command -v mvn >/dev/null || [ ! -d /usr/share/maven-repo/org/apache/maven/surefire ]; then
  echo "These tests need: apt-get install cargo maven default-jdk-headless junit4 libsurefire-java" \
    "libmaven-compiler-plugin-java libmaven-resources-plugin-java" >&2
  exit 1
fi
mkdir -p "$prefix"
command -v go >/dev/null || micromamba create --yes --quiet --prefix "$prefix/go" --override-channels --channel conda-forge go-nocgo
if [ ! -x "$prefix/python/bin/pytest" ]; then
  python3 -m venv "$prefix/python"
  "$prefix/python/bin/pip" install --quiet pytest pytest-xdist
fi
# Maven writes to its repository, so it gets a copy of Debian's. A few of the links there lead nowhere.
[ -d "$prefix/maven" ] || cp -RL /usr/share/maven-repo "$prefix/maven" 2>/dev/null || true
exec "$@"
