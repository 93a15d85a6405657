"""The set-up that docs/editors.md gives, run in headless Neovim."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support.corpora import EXAMPLE, REPOSITORY

pytestmark = pytest.mark.editor
QUESTIONS = """
vim.cmd.edit("app/main.cpp")
assert(vim.wait(30000, function() return #vim.diagnostic.get(0) > 0 end), "no diagnostics")
vim.api.nvim_win_set_cursor(0, { 9, 12 })
local client = vim.lsp.get_clients({ name = "includemap" })[1]
local function ask(method, params) return client:request_sync(method, params, 30000, 0).result end
local at = vim.lsp.util.make_position_params(0, client.offset_encoding)
io.stdout:write(vim.json.encode({
  code = vim.diagnostic.get(0)[1].code,
  hover = ask("textDocument/hover", at).contents.value,
  references = ask("textDocument/references", vim.tbl_extend("error", at, { context = { includeDeclaration = true } })),
  callers = ask("callHierarchy/incomingCalls", { item = ask("textDocument/prepareCallHierarchy", at)[1] }),
}))
"""


def test_neovim(tmp_path):
    setup = re.search(r"(?s)```lua\n(.*?)```", (REPOSITORY / "docs/editors.md").read_text())[1]
    (tmp_path / "script.lua").write_text(setup + QUESTIONS)
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    command = [REPOSITORY / ".tools/nvim/bin/nvim", "--clean", "--headless", "-l", tmp_path / "script.lua"]
    result = subprocess.run(command, cwd=EXAMPLE, env=env, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stderr
    answers = json.loads(result.stdout)
    assert answers["code"] == "duplicate-include"
    assert "Pulls in" in answers["hover"]
    assert "command:" not in answers["hover"]
    assert {one["uri"] for one in answers["references"]} == {one["from"]["uri"] for one in answers["callers"]}
    assert len(answers["callers"]) > 1
