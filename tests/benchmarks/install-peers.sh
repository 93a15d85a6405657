#!/usr/bin/env bash
# Installs the benchmark's peers, and the Linux sources, from Debian.
set -euo pipefail

if ! command -v clangd-19 >/dev/null || ! command -v rg >/dev/null || [ ! -f /usr/src/linux-source-6.1.tar.xz ]; then
  apt-get update -qq
  apt-get install -y -qq clangd-19 ripgrep linux-source-6.1
fi
