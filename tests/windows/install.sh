#!/usr/bin/env bash
# Makes a Windows Python with includemap's dependencies, and a Wine prefix to run it in, in .tools/windows.
set -euo pipefail
cd "$(dirname "$0")/../.."
home=$PWD/.tools/windows
version=3.11 # the oldest that is supported, which knows the least about junctions

rm -rf "$home"
micromamba create --yes --quiet --prefix "$home/python" --platform win-64 \
  --override-channels --channel conda-forge "python=$version"
packages=$home/python/Lib/site-packages
# pip reads markers for the system that it runs on, so what only Windows needs is named here.
.venv/bin/pip install --quiet --upgrade --target "$packages" --platform win_amd64 --python-version $version \
  --only-binary :all: --no-compile . pytest psutil jsonschema pyinstaller colorama pefile pywin32-ctypes
# The checkout's own code is what runs.
rm -r "$packages/includemap"
echo '../../../../../server' >"$packages/includemap.pth"
cp -r "$packages/share" "$home/python"

WINEPREFIX=$home/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=' wine winecfg -v win10
WINEPREFIX=$home/wine wineserver --wait
