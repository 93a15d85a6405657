"""A small blocking LSP client for a real server process. It shares no code with the server."""

import itertools
import json
import queue
import subprocess
import sys
import threading
import time
from pathlib import Path

SERVER = (sys.executable, "-m", "includemap", "serve", "--stdio")
CAPABILITIES = {
    "textDocument": {
        "hover": {"contentFormat": ["markdown"]},
        "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix"]}}},
    },
    "workspace": {"didChangeWatchedFiles": {"dynamicRegistration": True}, "workspaceFolders": True},
    "window": {"workDoneProgress": True},
}
ANSWERS = {"workspace/applyEdit": {"applied": True}}
CREATED, CHANGED, DELETED = 1, 2, 3
TIMEOUT = 60
NAME_HINTS = {"unused-include", "indirect-include"}  # they follow the others


class ResponseError(Exception):
    pass


def uri(path):
    return path if isinstance(path, str) else Path(path).as_uri()


class Client:
    def __init__(
        self,
        *roots,
        command=SERVER,
        capabilities=CAPABILITIES,
        options=None,
        env=None,
        stderr=None,
        editor=None,
        name="tests",
    ):
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env, stderr=stderr
        )
        self.seen = []  # every notification and request from the server
        self.diagnostics = {}
        self._inbox = queue.Queue()
        self._ids = itertools.count(1)
        self._responses = {}
        threading.Thread(target=self._read, daemon=True).start()
        params = {
            "processId": editor,
            "clientInfo": {"name": name},
            "rootUri": uri(roots[0]) if roots else None,
            "workspaceFolders": [{"uri": uri(root), "name": "root"} for root in roots],
            "capabilities": capabilities,
            "initializationOptions": options or {},
        }
        self.capabilities = self.request("initialize", params)["capabilities"]
        self.notify("initialized", {})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.stdin.close()
        try:
            self.process.wait(20)
        finally:
            self.process.kill()

    def _read(self):
        with self.process.stdout as stream:
            while header := stream.readline():
                while stream.readline().strip():
                    pass
                self._inbox.put(json.loads(stream.read(int(header.split(b":")[1]))))
        self._inbox.put(None)

    def _send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def until(self, condition):
        deadline = time.monotonic() + TIMEOUT
        while not (result := condition()):
            message = self._inbox.get(timeout=max(0, deadline - time.monotonic()))
            assert message, "the server has ended"
            if "method" not in message:
                self._responses[message["id"]] = message
                continue
            self.seen.append(message)
            if "id" in message:
                self._send(id=message["id"], result=ANSWERS.get(message["method"]))
            elif message["method"] == "textDocument/publishDiagnostics":
                self.diagnostics[message["params"]["uri"]] = message["params"]["diagnostics"]
        return result

    def notify(self, method, params):
        self._send(method=method, params=params)

    def begin(self, method, params):
        self._send(id=(number := next(self._ids)), method=method, params=params)
        return number

    def finish(self, number):
        response = self.until(lambda: self._responses.pop(number, None))
        if "error" in response:
            raise ResponseError(response["error"])
        return response.get("result")

    def request(self, method, params):
        return self.finish(self.begin(method, params))

    def ready(self):
        return self.request("includemap/status", {})

    def settle(self):
        """A first index is followed by a second look at the disk, which would find what a test writes next."""
        self.ready()
        self.ready()

    def told(self, method):
        return [message["params"] for message in self.seen if message["method"] == method]

    def open(self, path, text=None):
        text = Path(path).read_bytes().decode(errors="replace") if text is None else text
        document = {"uri": uri(path), "languageId": "cpp", "version": 1, "text": text}
        self.notify("textDocument/didOpen", {"textDocument": document})
        return text

    def edit(self, path, text):
        document = {"uri": uri(path), "version": next(self._ids)}
        self.notify("textDocument/didChange", {"textDocument": document, "contentChanges": [{"text": text}]})

    def close(self, path):
        self.notify("textDocument/didClose", {"textDocument": {"uri": uri(path)}})

    def changed(self, kind, *paths):
        self.notify(
            "workspace/didChangeWatchedFiles", {"changes": [{"uri": uri(one), "type": kind} for one in paths]}
        )

    def at(self, method, path, line, **more):
        params = {"textDocument": {"uri": uri(path)}, "position": {"line": line - 1, "character": 12}}
        return self.request(f"textDocument/{method}", params | more)

    def hover(self, path, line):
        found = self.at("hover", path, line)
        return found and found["contents"]["value"]

    def references(self, path, line):
        found = self.at("references", path, line, context={"includeDeclaration": False})
        return found and [(one["uri"], one["range"]["start"]["line"] + 1) for one in found]

    def expect(self, path, *codes):
        """Waits until the file's diagnostics have exactly these codes. The hints of names count only if one is given."""
        later = () if NAME_HINTS.intersection(codes) else NAME_HINTS

        def shown():
            return [
                one for one in self.diagnostics.get(uri(path), [{"code": None}]) if one["code"] not in later
            ]

        self.until(lambda: [one["code"] for one in shown()] == list(codes))
        return shown()
