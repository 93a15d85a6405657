PYTHON ?= python3
BIN := .venv/bin
VSIX := build/includemap.vsix
NODE_MODULES := client-vscode/node_modules/.package-lock.json
SOURCES := $(shell find server client-vscode/src client-vscode/webview client-vscode/media -type f -not -name '*.pyc')

.PHONY: demo test test-newest test-editor lint vsix bench screenshots clean

demo: $(VSIX)
	@echo
	@$(BIN)/python examples/demo.py
	@printf '\nTo see it in VS Code:\n'
	@echo 'code --install-extension $(VSIX) && code examples/weather-station examples/weather-station/app/main.cpp'

test: .venv/ready
	$(BIN)/pytest

# Threads, event loops and worker processes are what differs between Pythons.
test-newest: .tools/newest-python/ready
	.tools/newest-python/bin/python -m pytest tests/lsp tests/workspace

test-editor: $(VSIX)
	bash tests/editor/install-editors.sh
	$(BIN)/pytest -m editor tests/editor

lint: .venv/ready $(NODE_MODULES)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	cd client-vscode && npm run --silent lint && npm run --silent typecheck

vsix: $(VSIX)

bench: .venv/ready
	bash tests/benchmarks/install-peers.sh
	$(BIN)/python -m compileall -q server  # as an installer does
	PYTHONPATH=tests $(BIN)/python tests/benchmarks/bench.py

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

$(NODE_MODULES): client-vscode/package-lock.json
	cd client-vscode && npm ci --no-audit --no-fund --loglevel=error

$(VSIX): .venv/ready $(NODE_MODULES) $(SOURCES) client-vscode/package.json client-vscode/README.md docs/diagnostics.md
	rm -rf client-vscode/wheel client-vscode/dist
	mkdir -p build
	$(BIN)/pip wheel --quiet --no-deps --wheel-dir client-vscode/wheel .
	cd client-vscode && npm run --silent package
