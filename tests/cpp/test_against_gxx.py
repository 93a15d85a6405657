"""Seeded random expressions and macros, with g++ as the truth."""

import random
import re
import subprocess

import pytest

from includemap.cpp.macros import ExpansionContext, MalformedError, TokenStream, tokens_of
from support.compilers import read
from support.projects import needs_gxx, write_files

pytestmark = needs_gxx

OPERANDS = r"""
    0 1 2 3 7 63 64 0u 1U 5ul 010 0x7f 0b101 1'000 9223372036854775807 0x8000000000000000 0xffffffffffffffffULL
    'a' '\n' '\377' '\x41' '\0' 'ab' L'a' u'a' U'\xffffffff' true false UNSET TWO NEGATIVE defined(TWO)
    defined(UNSET) HAS_TWO TWICE(3) __cplusplus __LINE__
"""
SIGNS = "+ - * / % << >> < > <= >= == != & | ^ && || and or bitand bitor xor not_eq"
DEFINES = "#define TWO 1 + 1\n#define NEGATIVE -5\n#define HAS_TWO defined TWO\n#define TWICE(x) ((x) * 2)\n"


def gxx(text):
    """The output, and the lines that it rejects."""
    words = ["g++", "-std=gnu++20", "-E", "-P", "-w", "-ftrack-macro-expansion=0", "-xc++", "-"]
    run = subprocess.run(words, input=text, capture_output=True, text=True)
    return run.stdout, {int(line) for line in re.findall(r"<stdin>:(\d+):(?:\d+:)? error", run.stderr)}


def expression(rng, depth):
    if not depth or rng.random() < 0.1:
        return rng.choice(OPERANDS.split())
    one, two, three = (expression(rng, depth - 1) for _ in range(3))
    sign, unary = rng.choice(SIGNS.split()), rng.choice(["-", "+", "~", "!", "not", "compl"])
    if sign in "/%":
        # g++ gives a division by zero that it skips the type of its left side, where the standard does not.
        return f"(({one}) {sign} (({two}) | 1))"
    binary = f"{one} {sign} {two}"
    return rng.choice([binary, binary, f"({binary})", f"{unary} {one}", f"({one} ? {two} : {three})"])


@pytest.mark.parametrize("seed", range(4))
def test_expressions(root, seed):
    rng = random.Random(seed)
    forms = ["{}", "({}) < 0", "({}) & 1", "({}) >> 62 & 1", "({}) % 3"]
    tests = [form.format(expression(rng, 3)) for _ in range(150) for form in forms]
    text = DEFINES + "".join(f"#if {test}\n@\n#endif\n" for test in tests)
    out, rejected = gxx(text.replace("@", "__LINE__"))
    write_files(root, {"a.cpp": text.replace("@", '#include "empty.h"'), "empty.h": ""})
    result = read(root, "g++ -std=gnu++20 a.cpp")
    differing = {one.line for one in result.includes() if one.line} ^ set(map(int, out.split()))
    assert not rejected and not result.estimate
    assert not [text.splitlines()[line - 2] for line in differing]


def body(rng, names, parameters, depth=2):
    def piece():
        plain = rng.choice([*names, *parameters, *parameters, "p", "1"])
        choices = [plain, plain, rng.choice(["+", ",", '"s\\n"', "()"])]
        if parameters:
            one, other = rng.choice(parameters), rng.choice([*parameters, "p", "1"])
            choices += [f"#{one}", f"{one} ## {other}", f"p ## {one}"]
        if depth:
            arguments = (body(rng, names, parameters, depth - 1) for _ in range(rng.randint(1, 2)))
            choices += [f"{rng.choice(names)}({','.join(arguments)})"] * 2
        if "__VA_ARGS__" in parameters and depth == 2:
            choices += [f"__VA_OPT__({body(rng, names, parameters, 0)})", ", ## __VA_ARGS__"]
        return rng.choice(choices)

    return " ".join(piece() for _ in range(rng.randint(0, 3)))


def macro_case(rng, number):
    names, definitions = [f"{letter}{number}" for letter in "ABCD"], {}
    for name in names:
        head = rng.choice(["", "(x)", "(x,y)", "(...)", "(x,...)", "(x,...)"])
        parameters = re.findall(r"\w+", head.replace("...", "__VA_ARGS__"))
        definitions[name] = f"{head} {body(rng, names, parameters)}"
    return definitions, f"{rng.choice(names)}({body(rng, names, [], 1)}) {body(rng, names, [])} ;"


def words(tokens):
    """Compilers differ on the spaces in a string that was made from an expansion."""
    return [token.text.replace(" ", "") for token in tokens]


@pytest.mark.parametrize("seed", range(4))
def test_macro_expansion(seed):
    rng = random.Random(seed)
    cases = [macro_case(rng, number) for number in range(600)]
    lines = [
        line
        for macros, use in cases
        for line in (*(f"#define {n}{t}" for n, t in macros.items()), f"{use} @")
    ]
    out, rejected = gxx("\n".join(lines))
    compared = 0
    for number, ((macros, use), expected) in enumerate(zip(cases, out.split("@")[:-1], strict=True)):
        if not rejected & set(range(5 * number + 1, 5 * number + 6)):
            try:
                found = words(TokenStream(ExpansionContext(macros.get, 10**6), tokens_of(use)))
            except MalformedError:
                found = None
            assert found == words(tokens_of(expected)), (macros, use)
            compared += 1
    assert compared > 150
