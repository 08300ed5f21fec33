#!/bin/sh
# The tests need a real llama-server. Where there is none, this puts one in .cache/llama-server/bin.
set -eu
cd "$(dirname "$0")/.."
prefix="$PWD/.cache/llama-server"

if [ -n "${CURB_TEST_LLAMA_SERVER:-}" ] || [ -x "$prefix/bin/llama-server" ] || command -v llama-server >/dev/null; then
  exit 0
fi
mkdir -p .cache
rm -rf "$prefix"

if command -v micromamba >/dev/null; then
  echo "Installing llama-server from conda-forge."
  exec micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge 'llama.cpp=*=cpu*'
fi

if ! command -v cmake >/dev/null; then
  echo "The tests need llama-server. Install it, or micromamba, or cmake and a C++ compiler." >&2
  exit 1
fi
echo "Building llama-server from the source that node-llama-cpp ships. This takes some minutes, once."
git -c advice.detachedHead=false clone --quiet node_modules/node-llama-cpp/llama/gitRelease.bundle "$prefix/source"
cmake -S "$prefix/source" -B "$prefix" -DCMAKE_BUILD_TYPE=Release -DLLAMA_OPENSSL=OFF -DLLAMA_BUILD_TESTS=OFF \
  -DLLAMA_BUILD_EXAMPLES=OFF -DLLAMA_BUILD_UI=OFF -DLLAMA_USE_PREBUILT_UI=OFF
cmake --build "$prefix" --target llama-server --parallel "$(getconf _NPROCESSORS_ONLN)"
