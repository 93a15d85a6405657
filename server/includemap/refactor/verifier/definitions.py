"""What a unit defines, symbol by symbol, in a form that stays the same when other sources share the unit.

A file-local function or object counts as part of each symbol that leads to it. A compiler joins the static
initialisers of a unit into one function, so those are counted by their operands instead.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from includemap.refactor.verifier.machine_code import Listing, Piece, Program

_STRING = re.compile(r'(?m)^(\s*\.(?:string|asciz)\s+")(.*(?:/|\$_|_anon_).*)"$')
_PATH = re.compile(r"[^\s\\]+\.\w+")
_UNNAMED_TYPE = re.compile(r"\d*(?:\$_|\._anon_)\d+")  # numbered through the whole unit
_STARTER = re.compile(r"_?(?:_GLOBAL__|_Z41__static_initialization_and_destruction_0|__cxx_global_var_init)")
_OPERAND = re.compile(r'[$#]-?\d+|"[^"\n]+"|(?<![\w%@.$])[A-Za-z_.][\w.$]*')
_CALL = re.compile(r"callq?|blx?|jal")
_STACK_POINTER = re.compile(r"\b[re]?sp\b")
_NO_SYMBOL = re.compile(r"[xwvdsqhbr]\d+|lr|fp|[xw]zr|got(?:_lo12)?|lo12|eq|ne|[gl][te]")
_BOOKKEEPING = re.compile(
    r".*(?:__ioinit|ios_base4Init|ios_base_library_init|__cxa_atexit|__dso_handle|_GLOBAL_OFFSET_TABLE_"
    r"|_Unwind_Resume|__stack_chk|DW\.ref\.)"
)
_WRITABLE = re.compile(r"\.[st]?(?:data(?!\.rel\.ro)|bss)|__DATA,__(?:data|bss|common|thread)")
_NUMBERED = re.compile(r"\.\d+$")  # how GCC names a static variable of a C function
_CHECK_OF_PRIORITY = re.compile(r"(?s)\A.*?65535[^\n]*")  # with which GCC begins the initialisers


class Definitions(NamedTuple):
    digests: Mapping[str, bytes]  # of each symbol that other objects can link to
    strong: frozenset[str]  # those of them that are neither inline nor templates
    variables: frozenset[str]  # the writable objects that are private to the unit
    initialisers: Counter[str]  # the operands of the code that runs when the program starts
    # What that code calls or touches outside the unit, directly or not. Its place in the link may then matter.
    initialisers_use: frozenset[str]


def definitions(assembly: str) -> Definitions:
    program = Program(Listing(_STRING.sub(_settled, assembly)))
    return Definitions(
        {name: program.digest([name]) for name in program.public if not _STARTER.match(name)},
        frozenset(program.public - program.weak),
        frozenset(_variables(program)),
        Counter(_initialisers(program)),
        frozenset(_used_at_start(program)),
    )


def _settled(string: re.Match[str]) -> str:
    """`__FILE__` in a header is spelt as its first includer spelt it."""
    text = posixpath.normpath(string[2]) if _PATH.fullmatch(string[2]) else string[2]
    return f'{string[1]}{_UNNAMED_TYPE.sub("$_", text)}"'


def _is_writable(piece: Piece) -> bool:
    is_alias = piece.text[:1] != [] and re.fullmatch(r"\s*[,=]\s*[A-Za-z_.][\w.$]*", piece.text[0])
    return bool(_WRITABLE.match(piece.section)) and not is_alias


def _variables(program: Program) -> Iterator[str]:
    """One that nothing but its initialiser uses may as well be shared."""
    for user, used in program.uses.items():
        for name in () if _STARTER.match(user) else used:
            is_private = name not in program.public and not name.startswith((".L", "L", "l_"))
            if is_private and name != user and _is_writable(program.pieces[name]):
                yield f"{user}.{_NUMBERED.sub('', name)}" if _NUMBERED.search(name) else name


def _operands(program: Program, name: str) -> Iterator[tuple[str, bool]]:
    """The symbols and numbers of a piece, each with whether it is called."""
    text = "\n".join(program.pieces[name].text)
    if "__static_initialization_and_destruction_0ii" in name:
        text = _CHECK_OF_PRIORITY.sub("", text)
    for line in text.split("\n"):
        mnemonic, *rest = line.split(None, 1) or [""]
        if rest and not mnemonic.startswith(".cfi") and not _STACK_POINTER.search(rest[0]):
            for operand in _OPERAND.findall(rest[0]):
                is_own_label = program.owners.get(operand) == name
                if not (is_own_label or _NO_SYMBOL.fullmatch(operand) or _BOOKKEEPING.match(operand)):
                    yield program.owners.get(operand, operand), bool(_CALL.fullmatch(mnemonic))


def _starters(program: Program) -> list[str]:
    return [*program.tables(), *filter(_STARTER.match, program.pieces)]


def _initialisers(program: Program) -> Iterator[str]:
    for name in _starters(program):
        piece = program.pieces[name]
        operands = [
            one
            for one, _ in _operands(program, name)
            if not _STARTER.match(one) and not ("_GLOBAL__" in name and one[0] in "$#")
        ]
        if piece.labels and not _STARTER.match(name):
            yield f"{piece.section} {program.digest([name]).hex()}"
            continue
        for one in operands:
            is_private = one in program.pieces and one not in program.public
            yield program.digest([one]).hex() if is_private else one


def _used_at_start(program: Program) -> Iterator[str]:
    pending = _starters(program)
    seen = set(pending)
    for name in pending:
        is_table = not program.pieces[name].is_code()
        if is_table and program.pieces[name].labels:
            yield name
        for one, is_called in _operands(program, name):
            if one[0] in "$#":
                continue
            if one not in program.pieces or (one in program.weak and _is_writable(program.pieces[one])):
                yield one
            elif (is_called or is_table) and one not in seen:
                seen.add(one)
                pending.append(one)
