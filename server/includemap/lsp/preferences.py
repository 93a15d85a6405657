"""What the client asks for, in `initializationOptions` and `workspace/didChangeConfiguration`."""

from dataclasses import dataclass, field, fields, replace
from typing import Any

from includemap.lsp.uris import Uris
from includemap.workspace.options import Options


@dataclass(frozen=True)
class Preferences:
    commands: bool = False  # the client has our `includemap.*` commands
    status: bool = True  # the client can bear our own notifications
    page_scheme: str = ""  # the URI scheme in which the client shows Doxygen pages
    code_lens: bool = True
    inlay_hints: bool = True
    inlay_hint_lines: int = 1000
    workspace_diagnostics: bool = False
    doc_set: str = ""  # the URI of the chosen release
    database: str = ""  # the URI of the chosen build's compilation database
    trusted_compilers: tuple[str, ...] = ()
    compiler_is_off: bool = field(default=False, metadata={"key": "noCompiler"})
    trusted: bool = True  # the workspace is, so its build's commands may be run when the user asks

    @property
    def no_compiler(self) -> bool:
        return self.compiler_is_off or not self.trusted

    def updated(self, values: Any) -> "Preferences":
        """Keys are in camel case, perhaps under `includemap`. Others, and wrong types, are passed over."""
        values = values.get("includemap", values) if isinstance(values, dict) else None
        changes: dict[str, Any] = {}
        for one in fields(self) if isinstance(values, dict) else ():
            first, *rest = one.name.split("_")
            value = values.get(one.metadata.get("key") or first + "".join(map(str.title, rest)))
            if isinstance(value, list):
                value = tuple(item for item in value if isinstance(item, str))
            if type(value) is type(one.default):
                changes[one.name] = value
        return replace(self, **changes)

    def options(self, uris: Uris) -> Options:
        """Those that bear on the index."""
        chosen, database = uris.file(self.doc_set), uris.file(self.database)
        return Options(doc_sets=(chosen,) if chosen else (), chosen_database=database or "")
