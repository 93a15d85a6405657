"""What a file declares, by tree-sitter's C++ grammar. That knows no macros, so the code is prepared for it first."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cache, partial
from typing import NamedTuple

import tree_sitter_cpp
from tree_sitter import Language, Node, Parser, Query, QueryCursor

from includemap.cpp.lexer import DIRECTIVE
from includemap.cpp.source_text import WORD, Branch, as_bytes, branches_in, directives_in, without_branches

_CLASSES = ("class_specifier", "struct_specifier", "union_specifier")
_NAMES = ("identifier", "type_identifier", "field_identifier", "primitive_type", "namespace_identifier")
_LISTS = ("translation_unit", "declaration_list", "linkage_specification", "ERROR")
_DECLARING = ("declaration", "function_definition", "type_definition", "field_declaration")
_ALIASES = ("alias_declaration", "concept_definition", "namespace_alias_definition")
_OWN_NAMES = """
    (_ declarator: [(identifier) (field_identifier) (type_identifier)] @name)
    (reference_declarator [(identifier) (field_identifier)] @name)
    (parenthesized_declarator (identifier) @name)
    (structured_binding_declarator (identifier) @name)
    (type_parameter_declaration (type_identifier) @name)
    (variadic_type_parameter_declaration (type_identifier) @name)
    (optional_type_parameter_declaration name: (type_identifier) @name)
    (alias_declaration name: (type_identifier) @name)
    (enumerator name: (identifier) @name)
    (_ name: (type_identifier) @name body: (_))
    (statement_identifier) @name
"""
# The language and the standard library call functions of these names without the user's code naming them.
_CALLED_UNNAMED = frozenset(
    "begin end rbegin rend get swap size data empty make_error_code make_error_condition iter_move iter_swap".split()  # noqa: SIM905
)
NAMESPACE_ALIAS = re.compile(r"namespace\s+(\w+)\s*=")
DEDUCED = re.compile(r"\b(?:auto|decltype|__auto_type|_*typeof_*)\b")

_DEFINITION = re.compile(r"(?s)\s*(\w+)(\([^)]*\))?(.*)")
_BRACKETS = r"\((?:[^()]++|\((?:[^()]++|\((?:[^()]++|\([^()]*+\))*+\))*+\))*+\)"
ARGUMENTS = re.compile(rf"\s*+{_BRACKETS}")
ATTRIBUTE = re.compile(
    rf"\b(?:__attribute__|__declspec|__asm__|_Pragma|__pragma|noexcept|throw(?=\s*\(\s*\)))\s*+(?:{_BRACKETS})?"
    r"|\[\[[^\]\n]*+\]\]|\b(?:__extension__|__restrict|__cdecl|__stdcall)(?:__)?\b"
)
_INLINE = re.compile(r"\b(?:__inline(?:__)?|__forceinline|consteval)\b")
_LINKAGE = frozenset({"constexpr", "inline", "static", "extern"})
_SPECIFIERS = _LINKAGE | {"explicit"}
_SCOPE = re.compile(r'\s*+(?:(?:inline\s++)?namespace\b[^{};]*+\{\s*+|extern\s*+""\s*+\{\s*+|\}\s*+)++')
_BRACE = re.compile(r'(\bnamespace\b[^{};]*+\{|\bextern\s*+""\s*+\{)|[{}]')
_NUMBER = r"(?:unsigned|signed|long|short|int|char|float|double|bool|(?:std::)?(?:size|ptrdiff|u?int\w+)_t)\b"
_NUMBER_TYPE = re.compile(
    rf"\benum\s+(?:class\s+|struct\s+)?(\w+)\s*[:{{]|\btypedef\s+(?:{_NUMBER}\s+)+(\w+);|\busing\s+(\w+)\s*=\s*{_NUMBER}"
)
_TYPE_OF_OBJECT = re.compile(rf"(?:(?:static|const|inline)\s+)*+(?:({_NUMBER})|(\w+))")
_A_CALL = re.compile(r"[\w>\])}]\s*\(")


class SymbolKind(Enum):
    CLASS = auto()  # a definition
    FORWARD = auto()
    MACRO = auto()
    OTHER = auto()  # a function, an object, an enumeration or an alias
    COMPLETION = auto()  # defines members of the class of this name, or specialises the template


class Declaration(NamedTuple):
    word: str
    kind: SymbolKind
    scope: tuple[str, ...] = ()  # its namespaces
    keyword: str = ""  # such as `class`, if it can be declared ahead with just that and its namespaces
    inline: frozenset[str] = frozenset()  # the inline namespaces in `scope`


class Signature(NamedTuple):
    """The text that says which types a use of a name may involve."""

    word: str  # `operator T` stands for the results of the operators that take a T
    text: str
    rows: range
    is_expanded: bool = False  # a template's or macro's, whose body is compiled where it is used
    all_rows: range = range(0)  # with the body


class Extension(NamedTuple):
    """An operator, a specialisation or a using-directive. Code uses one without naming it."""

    what: str
    operands: frozenset[str] = frozenset()  # the types that it applies to


class Snippet(NamedTuple):
    text: str
    rows: range


@dataclass(slots=True)
class Declarations:
    outer: list[Declaration] = field(default_factory=list)
    inner: set[str] = field(default_factory=set)  # the names of variables, parameters, members and the like
    signatures: list[Signature] = field(default_factory=list)
    extensions: set[Extension] = field(default_factory=set)
    types: set[str] = field(default_factory=set)  # classes, enumerations and aliases, nested ones too
    namespaces: set[str] = field(default_factory=set)
    convertible: set[str] = field(default_factory=set)  # classes with a converting constructor
    objects: list[Snippet] = field(default_factory=list)  # that may run code when the program starts
    definitions: list[Snippet] = field(default_factory=list)  # that other objects may link to
    templates: list[str] = field(default_factory=list)  # the functions that are templates, or in one
    functions: list[str] = field(default_factory=list)  # the other functions that it defines


class Depth(Enum):
    NAMES = auto()  # enough for the C++ standard library, whose headers the standard describes
    SIGNATURES = auto()
    BODIES = auto()


class _Context(NamedTuple):
    scope: tuple[str, ...] = ()
    inline: frozenset[str] = frozenset()
    is_unnamed: bool = False  # in an unnamed namespace
    parameters: frozenset[str] | None = None  # the words of the template parameters, in a template

    def in_template(self, node: Node) -> "_Context":
        own = WORD.findall(_text(node.child_by_field_name("parameters")))
        return self._replace(parameters=frozenset({*(self.parameters or ()), *own}))


@cache
def _language() -> Language:
    return Language(tree_sitter_cpp.language())


@cache
def _own_names() -> Query:
    return Query(_language(), _OWN_NAMES)


def declarations_in(plain_code: str, depth: Depth) -> Declarations:
    root = Parser(_language()).parse(as_bytes(plain_code)).root_node
    reader = _Reader(depth)
    reader.read(root)
    if depth is Depth.BODIES:
        inner = QueryCursor(_own_names()).captures(root).get("name", [])
        outer = {one.word for one in reader.found.outer if one.kind in (SymbolKind.OTHER, SymbolKind.FORWARD)}
        reader.found.inner = set(map(_text, inner)) - outer
        reader.found.objects = _running_code(reader.found.objects, plain_code)
    return reader.found


def _running_code(objects: list[Snippet], code: str) -> list[Snippet]:
    """All but the numbers and enumerators that have no call in their value."""
    numbers = {"".join(one) for one in _NUMBER_TYPE.findall(code)} if objects else set()
    heads = ((one, _TYPE_OF_OBJECT.match(one.text)) for one in objects)
    return [
        one
        for one, head in heads
        if _A_CALL.search(one.text) or not head or not (head[1] or head[2] in numbers)
    ]


def unparsed(text: str, rows: range) -> Iterator[Signature]:
    """Where code cannot be parsed, any word of a statement may be declared by it."""
    for statement in re.split(r"[;{}]", text):
        yield from (Signature(word, statement, rows) for word in set(WORD.findall(statement)))


class _Reader:
    def __init__(self, depth: Depth) -> None:
        self.found = Declarations()
        self._depth = depth

    def read(self, root: Node) -> None:
        pending = [(root, _Context())]
        while pending:
            node, context = pending.pop()
            if node.type == "ERROR" and self._depth is Depth.BODIES:
                self._unparsed(node)
            if node.type in _LISTS:
                pending += [(child, context) for child in node.named_children]
            elif node.type == "template_declaration":
                pending += [(child, context.in_template(node)) for child in node.named_children]
            elif node.type == "namespace_definition" and (body := node.child_by_field_name("body")):
                pending.append((body, _in_namespace(context, node)))
                self.found.namespaces.update(pending[-1][1].scope)
            else:
                self._declaration(node, context)

    def _unparsed(self, node: Node) -> None:
        self.found.signatures += unparsed(_text(node), _rows(node))
        if re.search(r"\b(?:operator|template)\b", _text(node)):
            self.found.extensions.add(Extension("an operator or a specialisation"))

    def _add(self, word: str, kind: SymbolKind, context: _Context, keyword: str = "") -> None:
        if word:
            self.found.outer.append(Declaration(word, kind, context.scope, keyword, context.inline))

    def _sign(self, word: str, node: Node, context: _Context) -> None:
        if not word or self._depth is Depth.NAMES:
            return
        head, rows = _head(node)
        if node.type in (*_CLASSES, "enum_specifier"):
            self.found.signatures.append(Signature(word, head, rows, all_rows=_rows(node)))
        elif context.parameters is not None or DEDUCED.search(head):
            self.found.signatures.append(Signature(word, _text(node), _rows(node), is_expanded=True))
        else:
            self.found.signatures.append(Signature(word, head, rows, all_rows=_rows(node)))

    def _extend(self, what: str, types: Node | None, context: _Context) -> None:
        """`types` is a list of parameters or of template arguments."""
        if self._depth is not Depth.NAMES:
            heads = (
                _last_word(one.child_by_field_name("type")) for one in (types.named_children if types else ())
            )
            operands = frozenset(filter(None, heads)) - (context.parameters or frozenset())
            self.found.extensions.add(Extension(what, operands))

    def _declaration(self, node: Node, context: _Context) -> None:
        if node.type in (*_CLASSES, "enum_specifier"):
            self._type(node, context, stands_alone=True)
        elif node.type in _ALIASES:
            self._add(self._alias(node, context), SymbolKind.OTHER, context)
        elif node.type == "using_declaration":
            words = WORD.findall(_text(node))
            if "namespace" in words or "operator" in words or "enum" in words:
                self._extend(" ".join(words), None, context)
            else:
                self._add(words[-1], SymbolKind.OTHER, context)
        elif node.type == "template_instantiation":
            self.found.definitions.append(_snippet(node))
        elif node.type in _DECLARING:
            if specifier := node.child_by_field_name("type"):
                self._type(specifier, context, stands_alone=node.type == "type_definition")
            for declarator in node.children_by_field_name("declarator"):
                self._declarator(node, declarator, context)
            self._code(node, context)

    def _alias(self, node: Node, context: _Context) -> str:
        word = _text(node.child_by_field_name("name"))
        self.found.types.add(word)
        self._sign(word, node, context)
        return word

    def _declarator(self, node: Node, declarator: Node, context: _Context) -> None:
        name = _innermost(declarator)
        word, parameters = _last_word(name), _parameters(name)
        if "operator" in WORD.findall(_text(name)):
            self._operator(node, name, context)
        elif name.type in _NAMES:
            self._add(word, SymbolKind.OTHER, context)
            if word in _CALLED_UNNAMED and parameters:
                self._extend(word, parameters, context)
        elif name.type == "template_function":
            self._specialisation(name, context)
        if name.type == "qualified_identifier":
            for owner in WORD.findall(_without_arguments(_text(name)))[:-1]:
                self._add(owner, SymbolKind.COMPLETION, context)
            if context.parameters is not None and not context.parameters:
                self._specialisation(name, context)
        self._sign(word, node, context)
        if node.type == "type_definition":
            self.found.types.add(word)
        elif self._depth is Depth.BODIES:
            self._emitted(node, declarator, context)

    def _operator(self, node: Node, name: Node, context: _Context) -> None:
        word, parameters = _last_word(name), _parameters(name)
        if '""' in _text(name) and word.startswith("_"):  # code names a literal operator by its suffix
            self._add(word, SymbolKind.OTHER, context)
        else:
            self._extend(" ".join(_text(name).split()), parameters, context)
        result = _text(node.child_by_field_name("type"))
        text = _text(node) if DEDUCED.search(result) else result
        for operand in WORD.findall(_text(parameters)) if self._depth is not Depth.NAMES else ():
            self.found.signatures.append(Signature(f"operator {operand}", text, _rows(node), True))

    def _emitted(self, node: Node, declarator: Node, context: _Context) -> None:
        words = {child.type if child.type == "primitive_type" else _text(child) for child in node.children}
        parent = _innermost(declarator).parent
        is_function = parent is not None and parent.type == "function_declarator"
        is_initialised = declarator.type == "init_declarator"
        is_defined = (
            node.type == "function_definition" if is_function else is_initialised or "extern" not in words
        )
        if not is_defined or "constexpr" in words:
            return
        if not is_function and ("primitive_type" not in words or "(" in _text(declarator)):
            self.found.objects.append(_snippet(node))
        is_constant = "const" in words and "extern" not in words and not is_function
        is_local = context.is_unnamed or is_constant or not words.isdisjoint(("static", "inline"))
        if not is_local and not context.parameters:
            self.found.definitions.append(_snippet(node))

    def _code(self, node: Node, context: _Context) -> None:
        if self._depth is Depth.BODIES and node.type == "function_definition":
            is_template = context.parameters or "auto" in WORD.findall(_head(node)[0])
            (self.found.templates if is_template else self.found.functions).append(_text(node))

    def _specialisation(self, name: Node, context: _Context) -> None:
        template = _text(name).partition("<")[0].rpartition("::")[2].strip()
        self._add(template, SymbolKind.COMPLETION, context)
        self._extend(f"a specialisation of {template}", _template_arguments(name), context)

    def _type(self, node: Node, context: _Context, stands_alone: bool) -> None:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        if node.type == "enum_specifier" and body:
            self._add(_text(name), SymbolKind.OTHER, context)
            is_scoped = node.children[1].type in ("class", "struct")
            for one in () if is_scoped else body.named_children:
                self._add(_text(one.child_by_field_name("name")), SymbolKind.OTHER, context)
        elif node.type not in _CLASSES:
            return
        elif name and name.type == "type_identifier" and (body or stands_alone):
            is_plain = context.parameters is None and not context.is_unnamed
            keyword = node.children[0].type if is_plain else ""
            self._add(_text(name), SymbolKind.CLASS if body else SymbolKind.FORWARD, context, keyword)
        elif name and "<" in _text(name) and (body or stands_alone):
            self._specialisation(name, context)
        elif name and body:
            self._add(_last_word(name), SymbolKind.CLASS, context)
        self.found.types.add(_last_word(name))
        if body and self._depth is not Depth.NAMES:
            self._members(node, context)

    def _members(self, outermost: Node, context: _Context) -> None:
        """A member that code may use without naming it is filed under its class's name too."""
        pending = [(outermost, "", context)]
        while pending:
            node, owner, context = pending.pop()
            if node.type == "template_declaration":
                pending += [(child, owner, context.in_template(node)) for child in node.named_children]
            elif node.type in (*_CLASSES, "enum_specifier") and (body := node.child_by_field_name("body")):
                word = _last_word(node.child_by_field_name("name")) or owner or _typedef_name(node)
                self.found.types.add(word)
                self._sign(word, node, context)
                pending += [(child, word, context) for child in body.named_children]
            elif node.type == "enumerator":
                self.found.signatures.append(Signature(_last_word(node.children[0]), owner, _rows(node)))
            elif node.type in _ALIASES:
                self._alias(node, context)
                self._sign(owner, node, context)
            elif node.type in _DECLARING:
                pending += [(one, owner, context) for one in node.children_by_field_name("type")]
                self._member(node, owner, context)
            elif node.type == "friend_declaration":
                pending += [(child, owner, context) for child in node.named_children]
            elif node.type == "using_declaration":
                self.found.convertible.add(owner)  # it may inherit constructors
            if node.type == "ERROR" or (node.has_error and node.type in _DECLARING):
                self.found.signatures += unparsed(f"{owner} {_head(node)[0]}", _rows(node))
                self.found.convertible.add(owner)

    def _member(self, node: Node, owner: str, context: _Context) -> None:
        self._code(node, context)
        for declarator in node.children_by_field_name("declarator"):
            name = _innermost(declarator)
            word, parameters = _last_word(name), _parameters(name)
            is_operator = _text(name).startswith("operator") or declarator.type == "operator_cast"
            if not is_operator:
                self._sign(word, node, context)
            if word != owner and (is_operator or not parameters or word in _CALLED_UNNAMED):
                self._sign(owner, node, context)
            if node.type == "type_definition":
                self.found.types.add(word)
            elif word == owner and parameters and "explicit" not in WORD.findall(_head(node)[0]):
                first = (one.child_by_field_name("type") for one in parameters.named_children[:1])
                if any(_last_word(one) not in (owner, "void") for one in first):
                    self.found.convertible.add(owner)


def _in_namespace(context: _Context, node: Node) -> _Context:
    words = [node.children[0].type, *WORD.findall(_text(node.child_by_field_name("name")))]
    names = [word for word in words[1:] if word != "inline"]
    inline = {word for at, word in enumerate(words[1:]) if words[at] == "inline"}
    return _Context((*context.scope, *names), context.inline | inline, context.is_unnamed or not names)


def _innermost(declarator: Node) -> Node:
    while declarator.type.endswith("_declarator") and declarator.named_children:
        declarator = declarator.child_by_field_name("declarator") or declarator.named_children[-1]
    return declarator


def _parameters(name: Node) -> Node | None:
    return name.parent.child_by_field_name("parameters") if name.parent else None


def _template_arguments(name: Node) -> Node | None:
    pending = [name]
    while pending:
        node = pending.pop(0)
        if node.type == "template_argument_list":
            return node
        pending += node.named_children
    return None


def _typedef_name(specifier: Node) -> str:
    """That of `typedef struct { ... } name`."""
    declarator = specifier.parent.child_by_field_name("declarator") if specifier.parent else None
    return _last_word(_innermost(declarator)) if declarator else ""


def _without_arguments(name: str) -> str:
    depth, kept = 0, []
    for letter in name.partition("operator")[0] + ("operator" if "operator" in name else ""):
        depth += (letter == "<") - (letter == ">")
        kept.append(" " if depth else letter)
    return "".join(kept)


def _last_word(node: Node | None) -> str:
    """`vector` for `std::vector<Point>`."""
    text = _text(node)
    words = WORD.findall(_without_arguments(text) if "<" in text else text)
    return words[-1] if words else ""


def _head(node: Node) -> Snippet:
    """All before its body."""
    body = node.child_by_field_name("body")
    if not body:
        return _snippet(node)
    text = (node.text or b"")[: body.start_byte - node.start_byte].decode(errors="replace")
    return Snippet(text, range(node.start_point[0], body.start_point[0] + 1))


def _snippet(node: Node) -> Snippet:
    return Snippet(_text(node), _rows(node))


def _rows(node: Node) -> range:
    return range(node.start_point[0], node.end_point[0] + 1)


def _text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


class Macro(NamedTuple):
    name: str
    parameters: str  # with their brackets; empty for an object-like macro
    body: str
    rows: range


def macros_in(code: str) -> list[Macro]:
    definitions = (
        (_DEFINITION.match(operand), rows)
        for keyword, operand, rows in directives_in(code)
        if keyword == "define"
    )
    return [Macro(one[1], one[2] or "", one[3].replace("\\", " "), rows) for one, rows in definitions if one]


def without_directives(code: str) -> str:
    return DIRECTIVE.sub(_line_ends, code)


def _line_ends(found: re.Match[str]) -> str:
    return "\n" * found[0].count("\n")


def outside_braces(plain_code: str) -> str:
    """What stands at namespace scope."""
    pieces, position, depth = [], 0, 0
    for brace in _BRACE.finditer(plain_code):
        text, position = plain_code[position : brace.end()], brace.end()
        pieces.append("\n" * text.count("\n") if depth else text)
        depth = max(0, depth - 1) if brace[0] == "}" else depth + bool(depth or not brace[1])
    return "".join(pieces) + ("" if depth else plain_code[position:])


class AttributeMacros:
    """Macros that stand for attributes, for nothing, or for the braces of a namespace."""

    def __init__(self) -> None:
        self.namespace_openers: set[str] = set()
        self._empty: set[str] = set()
        self._texts: dict[str, str] = {}
        self._takes_arguments: set[str] = set()
        self._others: list[tuple[str, bool, set[str]]] = []

    def learn(self, macros: list[Macro]) -> None:
        for name, parameters, body, _ in macros:
            if not name.strip("_").isupper() and not name.startswith("_"):
                continue  # such as `#define const` for an old compiler
            if "namespace" in body and "{" in body:
                self.namespace_openers.add(name)
            self._empty.update(() if body.strip() else [name])
            if _SCOPE.fullmatch(body) and not parameters:
                self._texts.setdefault(name, " ".join(body.split()))
            elif len(body) < 200 and "{" not in body:
                rest = ARGUMENTS.sub("()", ATTRIBUTE.sub("", _INLINE.sub("inline", body)))
                if not re.search(r'[^\w\s()"]|\b\d|^\s*[("]', rest):
                    self._others.append((name, bool(parameters), set(WORD.findall(rest))))
        while ready := [
            one
            for one in self._others
            if one[0] not in self._texts and one[2] - _SPECIFIERS <= self._texts.keys()
        ]:
            for name, _, words in ready:  # the specifiers stay, since they decide a definition's linkage
                spelled = " ".join([self._texts.get(name, ""), *(self._texts.get(one, one) for one in words)])
                self._texts[name] = " ".join(sorted(_LINKAGE.intersection(spelled.split())))
            self._takes_arguments.update(name for name, has_parameters, _ in ready if has_parameters)

    def optional_namespaces(self) -> set[str]:
        """Those that a macro opens in only some configurations, as QT_BEGIN_NAMESPACE does."""
        texts = (self._texts.get(name, "") for name in self.namespace_openers & self._empty)
        return {word for text in texts for word in re.findall(r"namespace\s+(\w+)", text)}

    def plain(self, code: str) -> str:
        code = balanced(code)
        pieces, position = [], 0
        for word in WORD.finditer(code):
            if word[0] in self._texts and word.start() >= position:
                arguments = ARGUMENTS.match(code, word.end()) if word[0] in self._takes_arguments else None
                ends = _line_ends(arguments) if arguments else ""
                pieces += [code[position : word.start()], self._texts[word[0]], ends]
                position = (arguments or word).end()
        return ATTRIBUTE.sub(_line_ends, _INLINE.sub("inline", "".join([*pieces, code[position:]])))


def balanced(code: str) -> str:
    """Without directives. Where each branch opens or closes the same brace, only the first stays."""
    return without_directives(without_branches(code, unbalanced_branches(code)))


def unbalanced_branches(code: str) -> Iterator[Branch]:
    lines = code.split("\n")
    for branch in reversed(branches_in(code)):
        if not branch.is_first:
            text = "".join(lines[branch.start : branch.end])
            if text.count("{") != text.count("}"):
                lines[branch.start : branch.end] = [""] * (branch.end - branch.start)
                yield branch


_CAPITALS = r"\b(?:[A-Z][A-Z\d]*+_[A-Z\d_]*+|_++[A-Z][A-Z\d_]*+|[A-Z][A-Z\d]{2,}+)\b"
_CALL = rf"{_CAPITALS}(?:[ \t]*+{_BRACKETS})?+"
_LIKELY_MACROS = (
    # class EXPORT Name {
    (rf"((?:class|struct|union)\s++)(?:{_CALL}\s++)+(?=(?!final\b)\w+\s*+(?:final\b|\{{|:(?!:)))", r"\1"),
    (rf"(class\s++){_CALL}\s++(?=\w+\s*+;)", r"\1"),
    # BEGIN_NAMESPACE on a line of its own, unless it is the result type of a function on the next
    (
        rf"(?m)((?:\A|[;{{}}]|public:|private:)\s*+)(?:{_CALL}[ \t]*+(?:\n\s*+|\Z))+(?![{{;=:,<.]|[a-z]\w*+\s*+\()",
        r"\1",
    ),
    # API(int) function(
    (rf"(?m)^([ \t]*+){_CAPITALS}[ \t]*+\(([\w \t*:]++)\)(?=\s*+\w++\s*+\()", r"\1\2 "),
    # API int function(
    (
        rf"(?m)^([ \t]*+(?:(?:extern|static|inline)[ \t]++)*+)(?:{_CAPITALS}[ \t]++)+(?=(?!const\b\s*+[*&])\w++(?:\s++\w|\s*+(?:[*&<]|::\w++[\s<*&])))",
        r"\1",
    ),
    # int CALL function(
    (
        rf"(?m)^([ \t]*+(?:\w++[ \t]++)*?(?:void|int|long|char|short|float|double|\w+_t|\w+[ \t]*+\*)[ \t*]*+){_CAPITALS}(?=\s++\w++\s*+\()",
        r"\1",
    ),
    # int count GUARDED_BY(mutex);
    (rf"([a-z\d_>*&][ \t]++[a-z]\w*+)[ \t]++{_CAPITALS}{_BRACKETS}(?=\s*+[;=])", r"\1"),
    # void function() NOEXCEPT;
    (rf"(\)(?:\s*+const)?+)(?:[ \t]++{_CALL})+(?=\s*+[;{{])", r"\1"),
)


@cache
def _likely_macros() -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(form), kept) for form, kept in _LIKELY_MACROS]


def without_likely_macros(plain_code: str) -> str:
    """For a file that is read alone: drops words in capitals that stand where only an attribute could."""

    def kept(found: re.Match[str], template: str) -> str:
        text = found.expand(template)
        return text + "\n" * (found[0].count("\n") - text.count("\n"))

    for pattern, template in _likely_macros():
        plain_code = pattern.sub(partial(kept, template=template), plain_code)
    return plain_code
