"""What a file declares, by tree-sitter's C++ grammar. It may miss some, so it only serves proposals."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

import tree_sitter_cpp
from tree_sitter import Language, Node, Parser, Query, QueryCursor

from includemap.trim.source_text import WORD, as_bytes

ANY_CLASS = "delete"  # counts as a member of every class, since `delete p` needs the class of `p`
_CLASSES = ("class_specifier", "struct_specifier", "union_specifier")
_NAMES = ("identifier", "type_identifier", "field_identifier", "primitive_type", "namespace_identifier")
_LISTS = ("translation_unit", "declaration_list", "linkage_specification", "ERROR")
_DECLARING = ("declaration", "function_definition", "type_definition", "field_declaration")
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


class Sort(Enum):
    CLASS = auto()  # a definition
    FORWARD = auto()
    MACRO = auto()
    OTHER = auto()  # a function, an object, an enumeration or an alias
    COMPLETION = auto()  # defines members of the class of this name, or specialises the template
    MEMBER = auto()
    EXTENSION = auto()  # an operator or a specialisation for the type of this name


class Declaration(NamedTuple):
    word: str
    sort: Sort
    scope: tuple[str, ...] = ()  # its namespaces
    keyword: str = ""  # such as `class`, if it can be declared ahead with just that and its namespaces


@dataclass(slots=True)
class Declarations:
    outer: list[Declaration] = field(default_factory=list)
    inner: set[str] = field(default_factory=set)  # the names of variables, parameters, members and the like
    has_objects: bool = False  # that may run code when the program starts


class _Context(NamedTuple):
    scope: tuple[str, ...] = ()
    is_plain: bool = True  # in no template, and in no inline or unnamed namespace


@cache
def _language() -> Language:
    return Language(tree_sitter_cpp.language())


@cache
def _own_names() -> Query:
    return Query(_language(), _OWN_NAMES)


def declarations_in(plain_code: str, in_depth: bool) -> Declarations:
    """Only `in_depth` does it look into classes and functions."""
    root = Parser(_language()).parse(as_bytes(plain_code)).root_node
    reader = _Reader(in_depth)
    reader.read(root)
    if in_depth:
        inner = QueryCursor(_own_names()).captures(root).get("name", [])
        outer = {one.word for one in reader.found.outer if one.sort in (Sort.OTHER, Sort.FORWARD)}
        reader.found.inner = set(map(_text, inner)) - outer
    return reader.found


class _Reader:
    def __init__(self, in_depth: bool) -> None:
        self.found = Declarations()
        self._in_depth = in_depth

    def read(self, root: Node) -> None:
        pending = [(root, _Context())]
        while pending:
            node, context = pending.pop()
            if node.type in _LISTS:
                pending += [(child, context) for child in node.named_children]
            elif node.type == "template_declaration":
                pending += [(child, context._replace(is_plain=False)) for child in node.named_children]
            elif node.type == "namespace_definition" and (body := node.child_by_field_name("body")):
                names = WORD.findall(_text(node.child_by_field_name("name")))
                is_plain = bool(names) and "inline" not in (node.children[0].type, *names)
                pending.append((body, _Context((*context.scope, *names), context.is_plain and is_plain)))
            else:
                self._declaration(node, context)

    def _add(self, word: str, sort: Sort, context: _Context, keyword: str = "") -> None:
        if word:
            self.found.outer.append(Declaration(word, sort, context.scope, keyword))

    def _declaration(self, node: Node, context: _Context) -> None:
        if node.type in (*_CLASSES, "enum_specifier"):
            self._type(node, context, stands_alone=True)
        elif node.type in ("alias_declaration", "concept_definition", "namespace_alias_definition"):
            self._add(_text(node.child_by_field_name("name")), Sort.OTHER, context)
        elif node.type == "using_declaration" and "namespace" not in (words := WORD.findall(_text(node))):
            self._add(words[-1], Sort.OTHER, context)
        elif node.type in ("template_instantiation", "expression_statement"):  # the second is a macro's call
            self.found.has_objects = True
        elif node.type in _DECLARING:
            if specifier := node.child_by_field_name("type"):
                self._type(specifier, context, stands_alone=node.type == "type_definition")
            for declarator in node.children_by_field_name("declarator"):
                self._declarator(declarator, context)
                self.found.has_objects |= node.type == "declaration" and _may_run_code(node, declarator)

    def _declarator(self, declarator: Node, context: _Context) -> None:
        name = _innermost(declarator)
        if name.type in _NAMES:
            self._add(_text(name), Sort.OTHER, context)
        elif name.type == "qualified_identifier":
            for word in WORD.findall(_without_arguments(_text(name)))[:-1]:
                self._add(word, Sort.COMPLETION, context)
            self._add(_text(name).rpartition("::")[2], Sort.MEMBER, context)
        elif name.type == "template_function":
            self._specialisation(name, context)
        elif name.type == "operator_name":
            for word in set(WORD.findall(_text(declarator))):
                self._add(word, Sort.EXTENSION, context)

    def _specialisation(self, name: Node, context: _Context) -> None:
        template, _, arguments = _text(name).partition("<")
        self._add(template.rpartition("::")[2].strip(), Sort.COMPLETION, context)
        for word in set(WORD.findall(arguments)):
            self._add(word, Sort.EXTENSION, context)

    def _type(self, node: Node, context: _Context, stands_alone: bool) -> None:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        if node.type == "enum_specifier" and body:
            self._add(_text(name), Sort.OTHER, context)
            is_scoped = node.children[1].type in ("class", "struct")
            for one in () if is_scoped else body.named_children:
                self._add(_text(one.child_by_field_name("name")), Sort.OTHER, context)
        if node.type not in _CLASSES:
            return
        if name and name.type == "type_identifier" and (body or stands_alone):
            keyword = node.children[0].type if context.is_plain else ""
            self._add(_text(name), Sort.CLASS if body else Sort.FORWARD, context, keyword)
        elif name and body and "<" in _text(name):
            self._specialisation(name, context)
        elif name and body:
            self._add(_text(name).rpartition("::")[2], Sort.CLASS, context)
        for word in {ANY_CLASS, *_members(body)} if body and self._in_depth else ():
            self._add(word, Sort.MEMBER, context)


def _members(body: Node) -> Iterator[str]:
    pending = list(body.named_children)
    while pending:
        node = pending.pop()
        if node.type in _DECLARING:
            yield from (_text(_innermost(one)) for one in node.children_by_field_name("declarator"))
            pending += filter(None, [node.child_by_field_name("type")])
        elif node.type in (*_CLASSES, "template_declaration", "field_declaration_list", "ERROR"):
            pending += node.named_children


def _may_run_code(declaration: Node, declarator: Node) -> bool:
    words = {child.type if child.type == "primitive_type" else _text(child) for child in declaration.children}
    if "constexpr" in words or "function_declarator" in (declarator.type, _innermost(declarator).parent.type):  # type: ignore[union-attr]
        return False
    if declarator.type == "init_declarator":
        return "(" in _text(declarator) or "primitive_type" not in words
    return words.isdisjoint(("extern", "primitive_type"))


def _innermost(declarator: Node) -> Node:
    while declarator.type.endswith("_declarator") and declarator.named_children:
        declarator = declarator.child_by_field_name("declarator") or declarator.named_children[-1]
    return declarator


def _without_arguments(name: str) -> str:
    depth, kept = 0, []
    for letter in name.partition("operator")[0] + ("operator" if "operator" in name else ""):
        depth += (letter == "<") - (letter == ">")
        kept.append(" " if depth else letter)
    return "".join(kept)


def _text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""
