"""The client's settings, from `initializationOptions` and `workspace/didChangeConfiguration`.

They are read before pygls is loaded, so this module must not import it.
"""

from dataclasses import dataclass, field, fields, replace
from typing import Any

from includemap.index.inputs import Options
from includemap.lsp.uris import Uris


@dataclass(frozen=True)
class Preferences:
    commands: bool = False  # the client has our `includemap.*` commands
    status: bool = True  # the client accepts `includemap/*` notifications
    page_scheme: str = ""  # the URI scheme in which the client shows Doxygen pages
    code_lens: bool = True
    inlay_hints: bool = True
    inlay_hint_lines: int = 1000
    workspace_diagnostics: bool = False
    doc_set: str = ""  # the URI of the chosen release
    database: str = ""  # the URI of the chosen build's compilation database
    trusted_compilers: tuple[str, ...] = ()
    compiler_is_off: bool = field(default=False, metadata={"key": "noCompiler"})
    trusted: bool = True  # the user trusts the workspace, so its compile commands may be run on request

    @property
    def no_compiler(self) -> bool:
        return self.compiler_is_off or not self.trusted

    def updated(self, values: Any) -> "Preferences":
        """Keys are in camel case, perhaps under `includemap`. Unknown keys and wrong types are ignored."""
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
        """The settings that change what is indexed."""
        chosen, database = uris.file(self.doc_set), uris.file(self.database)
        return Options(doc_sets=(chosen,) if chosen else (), chosen_database=database or "")
