"""The set-ups that docs/editors.md gives, each run headless in its editor."""

import contextlib
import json
import os
import re
import select
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pyte
import pytest

from support.corpora import EXAMPLE, REPOSITORY
from support.projects import write_files

pytestmark = pytest.mark.editor
# Each editor has the first file open while another program replaces the second, which closes a cycle.
FILES = {"a.h": '#include "b.h"\n', "b.h": "#pragma once\n", "new-b": '#pragma once\n#include "a.h"\n'}

NEOVIM_QUESTIONS = """
vim.cmd.edit("app/main.cpp")
assert(vim.wait(30000, function() return #vim.diagnostic.get(0) > 0 end), "no diagnostics")
vim.api.nvim_win_set_cursor(0, { 9, 12 })
local client = vim.lsp.get_clients({ name = "includemap" })[1]
local function ask(method, params) return client:request_sync(method, params, 30000, 0).result end
local at = vim.lsp.util.make_position_params(0, client.offset_encoding)
local answers = {
  code = vim.diagnostic.get(0)[1].code,
  hover = ask("textDocument/hover", at).contents.value,
  references = ask("textDocument/references", vim.tbl_extend("error", at, { context = { includeDeclaration = true } })),
  callers = ask("callHierarchy/incomingCalls", { item = ask("textDocument/prepareCallHierarchy", at)[1] }),
}
vim.cmd("edit a.h")
vim.wait(1000)
os.execute("mv new-b b.h")
assert(vim.wait(60000, function() return #vim.diagnostic.get(0) > 0 end), "the change was not seen")
answers.later = vim.diagnostic.get(0)[1].code
io.stdout:write(vim.json.encode(answers))
"""

EMACS_QUESTIONS = """
(package-initialize)
(require 'lsp-mode)
(setq lsp-auto-guess-root t lsp-enable-snippet nil lsp-auto-configure nil lsp-disabled-clients '(clangd ccls))
(defun wait-for (question)
  (let ((deadline (+ (float-time) 60)))
    (while (and (not (funcall question)) (< (float-time) deadline))
      (read-event nil nil 0.1))))
(find-file "a.h")
(lsp)
(wait-for (lambda () (lsp-feature? "textDocument/hover")))
(forward-char 11)
(defvar hover (lsp-request "textDocument/hover" (lsp--text-document-position-params)))
(lsp-request "textDocument/references" (lsp--make-reference-params))
(call-process "mv" nil nil nil "new-b" "b.h")
(wait-for #'lsp--get-buffer-diagnostics)
(princ (json-encode `((hover . ,(lsp:markup-content-value (lsp:hover-contents hover)))
                      (later . ,(lsp:diagnostic-code? (car (lsp--get-buffer-diagnostics))))
                      (warnings . ,(with-current-buffer (get-buffer-create "*Warnings*") (buffer-string))))))
"""


def snippet(language):
    return re.search(rf"(?s)```{language}\n(.*?)```", (REPOSITORY / "docs/editors.md").read_text())[1]


@pytest.fixture
def project(root):
    shutil.copytree(EXAMPLE, root, dirs_exist_ok=True)
    write_files(root, FILES)
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    return root


@pytest.fixture
def env(tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return os.environ | {"PATH": path, "HOME": str(tmp_path), "XDG_CONFIG_HOME": str(tmp_path)}


def answers_of(command, project, env):
    result = subprocess.run(command, cwd=project, env=env, capture_output=True, text=True, timeout=180)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout), result.stderr


def test_neovim(project, env, tmp_path):
    (script := tmp_path / "script.lua").write_text(snippet("lua") + NEOVIM_QUESTIONS)
    command = [REPOSITORY / ".tools/nvim/bin/nvim", "--clean", "--headless", "-l", script]
    answers, _ = answers_of(command, project, env)
    assert answers["code"] == "duplicate-include"
    assert "Pulls in" in answers["hover"]
    assert "command:" not in answers["hover"]
    assert {one["uri"] for one in answers["references"]} == {one["from"]["uri"] for one in answers["callers"]}
    assert len(answers["callers"]) > 1
    assert answers["later"] == "include-cycle"


@pytest.mark.skipif(not shutil.which("emacs"), reason="needs Emacs with lsp-mode")
def test_emacs(project, env, tmp_path):
    (script := tmp_path / "script.el").write_text(snippet("elisp") + EMACS_QUESTIONS)
    answers, messages = answers_of(["emacs", "--batch", "--load", script], project, env)
    assert "b.h" in answers["hover"]
    assert answers["later"] == "include-cycle"
    assert "Unknown" not in answers["warnings"] + messages


@contextlib.contextmanager
def terminal(command, **options):
    """Gives a function that types keys, and then waits until the screen shows a text."""
    import termios  # not on Windows, where this file is collected too

    screen = pyte.Screen(140, 30)
    stream = pyte.ByteStream(screen)
    ours, theirs = os.openpty()
    termios.tcsetwinsize(ours, (screen.lines, screen.columns))

    def see(text, keys=""):
        deadline = time.monotonic() + 60
        while text not in (shown := "\n".join(screen.display)):
            assert time.monotonic() < deadline, shown
            if select.select([ours], [], [], 1)[0]:
                stream.feed(os.read(ours, 1 << 16))
            else:
                os.write(ours, keys.encode())  # again, since the server may not have been there yet

    ends = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen(command, **ends, start_new_session=True, **options) as process:
        try:
            yield see
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


@pytest.mark.parametrize("file", ["a.h", "a.c"])
def test_helix(project, env, tmp_path, file):
    write_files(tmp_path, {"helix/languages.toml": snippet("toml")})
    write_files(project, {"a.c": '#include "b.h"\n#include "a.h"\n', "new-b": f'#include "{file}"\n'})
    command = [REPOSITORY / ".tools/helix/bin/hx", f"{file}:1:12"]
    with terminal(command, cwd=project, env=env | {"TERM": "xterm-256color"}) as see:
        see("Pulls in", keys=" k")
        (project / "new-b").replace(project / "b.h")
        see("cycle", keys="\x1b")
