PYTHON ?= python3
BIN := .venv/bin
VSIX := build/includemap.vsix
# As VS Code names this kind of machine: linux-x64, darwin-arm64 and so on.
PLATFORM := $(shell node -p 'process.platform + "-" + process.arch')
BUNDLED := build/includemap-$(PLATFORM).vsix
PROGRAM := build/program/includemap/includemap
NODE_MODULES := client-vscode/node_modules/.package-lock.json
SOURCES := $(shell find server client-vscode/src client-vscode/webview client-vscode/media -type f -not -name '*.pyc')

.PHONY: demo test test-newest test-program test-editor test-windows test-smoke test-all lint lint-workflows vsix vsix-bundled program bench bench-trim bench-speedup screenshots clean

# A Python that was built without its shared library cannot be frozen. The universal .vsix serves then.
demo: $(VSIX)
	-@$(MAKE) --no-print-directory $(BUNDLED)
	@echo
	@$(BIN)/python examples/demo.py
	@printf '\nTo see it in VS Code:\n'
	@echo "code --install-extension $$([ -f $(BUNDLED) ] && echo $(BUNDLED) || echo $(VSIX))" \
	  '&& code examples/weather-station examples/weather-station/app/main.cpp'

test: .venv/ready
	$(BIN)/pytest -n auto --dist worksteal

# Threads, event loops and worker processes are what differs between Pythons.
test-newest: .tools/newest-python/ready
	.tools/newest-python/bin/python -m pytest -n auto --dist worksteal tests/lsp tests/workspace

test-program: $(PROGRAM)
	$(BIN)/pytest -m program tests/bundle

test-editor: $(VSIX) $(BUNDLED)
	bash tests/editor/install-editors.sh
	$(BIN)/pytest -m editor tests/editor

test-windows: .tools/windows/ready
	bash tests/windows/python -m pytest -p no:cacheprovider @tests/windows/selection.txt
	bash tests/windows/python server/bundle/freeze.py build/windows win32-x64
	mv build/windows/includemap-win32-x64.zip build
	bash tests/windows/python -m pytest -p no:cacheprovider -m program tests/bundle

test-all: test test-program test-editor test-newest test-windows

# The part of the last three that CI has time for.
test-smoke: $(VSIX) $(BUNDLED) .tools/newest-python/ready .tools/windows/ready
	bash tests/editor/install-editors.sh
	$(BIN)/pytest -m editor @tests/editor/smoke.txt
	.tools/newest-python/bin/python -m pytest -n auto @tests/smoke.txt
	bash tests/windows/python -m pytest -p no:cacheprovider tests/windows @tests/smoke.txt

lint: .venv/ready $(NODE_MODULES)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	cd client-vscode && npm run --silent lint && npm run --silent typecheck

lint-workflows: .tools/actionlint/bin/actionlint
	PATH=$(abspath $(<D)):$$PATH actionlint .github/workflows/*.yml

vsix: $(VSIX)

vsix-bundled: $(BUNDLED)

program: $(PROGRAM)

bench: .venv/ready $(PROGRAM)
	bash tests/benchmarks/install-peers.sh
	$(BIN)/python -m compileall -q server  # as an installer does
	PYTHONPATH=tests $(BIN)/python tests/benchmarks/bench.py

bench-trim: .venv/ready
	bash tests/benchmarks/install-peers.sh
	$(BIN)/python -m compileall -q server
	PYTHONPATH=tests $(BIN)/python tests/benchmarks/trimming.py

bench-speedup: .venv/ready
	$(BIN)/python -m compileall -q server
	PYTHONPATH=tests $(BIN)/python tests/benchmarks/speedups.py

screenshots: $(VSIX)
	bash tests/editor/install-editors.sh
	PYTHONPATH=tests $(BIN)/python tests/editor/screenshots.py docs/images

clean:
	rm -rf .venv .tools build client-vscode/dist client-vscode/node_modules client-vscode/wheel

.venv/ready: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11+ is needed: make PYTHON=...")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

.tools/newest-python/ready: pyproject.toml
	micromamba create --yes --quiet --prefix $(abspath $(@D)) --override-channels --channel conda-forge python=3.14 pip
	$(@D)/bin/python -m pip install --quiet --root-user-action ignore --editable '.[dev]'
	touch $@

.tools/windows/ready: .venv/ready tests/windows/install.sh
	bash tests/windows/install.sh
	touch $@

.tools/actionlint/bin/actionlint:
	micromamba create --yes --quiet --prefix $(abspath .tools/actionlint) --override-channels --channel conda-forge actionlint shellcheck

$(NODE_MODULES): client-vscode/package-lock.json
	cd client-vscode && npm ci --no-audit --no-fund --loglevel=error

$(VSIX): .venv/ready $(NODE_MODULES) $(SOURCES) $(addprefix client-vscode/,package.json package.mjs README.md) docs/diagnostics.md $(wildcard docs/images/*)
	rm -rf client-vscode/wheel client-vscode/dist
	mkdir -p build
	$(BIN)/pip wheel --quiet --no-deps --wheel-dir client-vscode/wheel .
	cd client-vscode && npm run --silent package

$(PROGRAM): .venv/ready $(filter server/%,$(SOURCES)) docs/diagnostics.md
	$(BIN)/python server/bundle/freeze.py build $(PLATFORM)
	touch $@

$(BUNDLED): $(VSIX) $(PROGRAM)
	cd client-vscode && node package.mjs $(PLATFORM)
