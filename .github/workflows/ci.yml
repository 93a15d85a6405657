name: Test and package

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  lint:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - run: make lint vsix
        env:
          INCLUDEMAP_IMAGES_URL: ${{ github.server_url }}/${{ github.repository }}/raw/${{ github.sha }}/docs/images
      - uses: actions/upload-artifact@v7
        with:
          name: includemap-universal
          path: build/includemap.vsix
          if-no-files-found: error

  platform:
    name: ${{ matrix.platform }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        # A program needs a C library as new as the one that built it, so Linux is the oldest that is not deprecated.
        include:
          - { platform: linux-x64, runner: ubuntu-24.04 }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm }
          - { platform: darwin-arm64, runner: macos-15 }
          - { platform: win32-x64, runner: windows-2022 }
    env:
      PLATFORM: ${{ matrix.platform }}
      INCLUDEMAP_IMAGES_URL: ${{ github.server_url }}/${{ github.repository }}/raw/${{ github.sha }}/docs/images
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - run: python -m pip install --editable '.[dev]'

      - name: Test everything
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq doxygen graphviz ninja-build
          python -m pytest
      - name: Test what differs between systems
        if: runner.os != 'Linux'
        run: python -m pytest @tests/windows/selection.txt

      - name: Build the program, and try it
        run: |
          python server/bundle/freeze.py build "$PLATFORM"
          python -m pytest -m program tests/bundle
      - name: Package the extension
        working-directory: client-vscode
        run: |
          python -m pip wheel --no-deps --wheel-dir wheel ..
          npm ci
          npm run build
          node package.mjs "$PLATFORM"
      - uses: actions/upload-artifact@v7
        with:
          name: includemap-${{ matrix.platform }}
          path: build/includemap-${{ matrix.platform }}.*
          if-no-files-found: error
