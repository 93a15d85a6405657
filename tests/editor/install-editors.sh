#!/usr/bin/env bash
# Installs what the editor tests drive: code-server, Neovim, Helix and uv into .tools, Chromium and Emacs.
set -euo pipefail
cd "$(dirname "$0")/../.."

if ! command -v chromium >/dev/null && ! command -v chromium-browser >/dev/null; then
  if [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
    apt-get update -qq && apt-get install -y -qq chromium
  else
    .venv/bin/playwright install chromium
  fi
fi

if ! command -v emacs >/dev/null && [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
  apt-get update -qq && apt-get install -y -qq emacs-nox elpa-lsp-mode
fi

conda=$(command -v micromamba || command -v mamba || command -v conda || true)
install() {
  [ -x ".tools/$1/bin/${3:-$1}" ] && return
  [ -n "$conda" ] || { echo "$1 comes from conda-forge: install micromamba, mamba or conda first" >&2; exit 1; }
  "$conda" create --yes --quiet --prefix "$PWD/.tools/$1" --override-channels --channel conda-forge "$2"
}
install code-server code-server=4.114.0
install nvim 'nvim>=0.11'
install helix 'helix>=25.07' hx
install uv uv
