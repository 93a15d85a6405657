#!/usr/bin/env bash
# Installs the benchmark's peers, the Linux sources and what configures them, from Debian.
set -euo pipefail

packages=(clangd-19 clang-tools-19 iwyu cmake ninja-build ripgrep linux-source-6.1 flex bison bc libelf-dev libssl-dev)
if ! dpkg -s "${packages[@]}" &>/dev/null; then
  apt-get update -qq
  apt-get install -y -qq "${packages[@]}"
fi
