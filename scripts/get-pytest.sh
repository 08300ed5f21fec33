#!/bin/sh
# The tests run a real pytest. Where python3 has none, this puts one in .cache/pytest/bin, which they look in first.
set -eu
cd "$(dirname "$0")/.."
prefix="$PWD/.cache/pytest"

if [ -x "$prefix/bin/pytest" ] || python3 -m pytest --version >/dev/null 2>&1; then
  exit 0
fi
echo "Installing pytest in a virtual environment."
python3 -m venv "$prefix"
"$prefix/bin/pip" install --quiet pytest
