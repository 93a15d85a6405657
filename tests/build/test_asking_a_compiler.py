import os
import pickle
import subprocess

import psutil
import pytest

from includemap.build.language import Language
from includemap.build.toolchain import Feature
from includemap.build.toolchains import Toolchains
from includemap.build.trust import Trust
from support.compilers import command, installed, read
from support.projects import write_files

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the fake compilers are shell scripts")

ANSWERS = r"""
printf '#define __GNUC__ 9\n#define __GNUC_MINOR__ 1\n'
printf '#include <...> search starts here:\n /fake/include\nEnd of search list.\n' >&2
"""


@pytest.fixture
def tools(root, monkeypatch):
    """A folder outside the workspace, first on PATH."""
    folder = root.parent / "tools"
    folder.mkdir()
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    return folder


def fake(path, body=ANSWERS):
    """Gives a function that lists the arguments of each run so far."""
    log = path.with_name(f"{path.name}.runs")
    write_files(path.parent, {path.name: f'#!/bin/sh\necho "$@" >> {log}\n{body}\n'})
    path.chmod(0o755)
    return lambda: log.read_text().splitlines() if log.exists() else []


def guarded(root, *trusted, **options):
    return Toolchains(Trust((str(root),), trusted), **options)


def test_it_is_run_once_for_each_set_of_flags_that_matter(root, tools):
    runs, asking = fake(tools / "g++"), guarded(root)
    lines = ["g++ -O2 -DA -Wall a.cpp", f"{tools}/g++ -Iinc -O2 -o b.o b.cpp", "g++ -std=c++20 a.cpp"]
    first, second, third = (asking.of(command(root, line)) for line in lines)
    assert first is second is not third
    assert (first.name, first.path, first.folders) == ("g++ 9.1.0", f"{tools}/g++", ("/fake/include",))
    assert len(runs()) == 2


def test_flags_that_load_code_or_write_files_are_not_passed(root, tools):
    runs = fake(tools / "clang")
    unsafe = (
        "-fplugin=p.so -fpass-plugin=p.so -Bbin -B bin -wrapper w -specs=s --specs=s --config c --config=c "
        "-Xclang -load -Xclang p.so -mllvm -m32 @more -Wp,-MD,d -MF d -save-temps -fmodules -ftime-trace "
        "--target=../t -target ../t -march=../m -ccc-gcc-name x -no-integrated-cpp -resource-dir r -include i"
    )
    write_files(root, {"more": "-fplugin=q.so -mavx2"})
    guarded(root).of(command(root, f"clang -std=c11 {unsafe} --sysroot sys -target arm-eabi a.c"))
    assert runs() == [
        "-std=c11 -mavx2 -target arm-eabi -dD -v -E -x c probe",
        f"-std=c11 -mavx2 -target arm-eabi -isysroot{root}/sys -dD -v -E -x c probe",
    ]


def test_it_runs_in_a_neutral_place(root, tools, monkeypatch):
    unsafe = (
        "GCC_EXEC_PREFIX",
        "COMPILER_PATH",
        "CCC_OVERRIDE_OPTIONS",
        "DEPENDENCIES_OUTPUT",
        "LD_LIBRARY_PATH",
    )
    for name in unsafe:
        monkeypatch.setenv(name, str(root))
    monkeypatch.setenv("PATH", f".:{root}/bin:{os.environ['PATH']}")
    monkeypatch.chdir(root)
    fake(tools / "cc", f"(pwd; env; cat) > {tools}/seen\n{ANSWERS}")
    assert not guarded(root).of(command(root, "cc a.c")).refusal
    seen = (tools / "seen").read_text()
    assert str(root) not in seen and "PATH=." not in seen
    assert not os.path.exists(seen.splitlines()[0])


@pytest.mark.parametrize("driver", ["bin/gcc", "{root}/bin/gcc", "{tools}/gcc", "gcc", "{tools}/into/gcc"])
def test_a_program_in_the_workspace_is_run_only_if_trusted(root, tools, driver):
    runs = fake(root / "bin/gcc")
    (tools / "gcc").symlink_to(root / "bin/gcc")
    (tools / "into").symlink_to(root / "bin")
    one = command(root, f"{driver.format(root=root, tools=tools)} a.c")
    reason, remedy = guarded(root).of(one).refusal
    assert "inside the workspace" in reason and "--trust-compiler" in remedy and not runs()
    assert not guarded(root, f"{root}/bin/*").of(one).refusal


@pytest.mark.parametrize("entry", ["bin", "", "{root}/bin"])
def test_path_does_not_lead_into_the_workspace(root, monkeypatch, entry):
    runs = [fake(root / "bin/c++"), fake(root / "c++")]
    monkeypatch.chdir(root)
    monkeypatch.setenv("PATH", f"{entry.format(root=root)}:{root.parent}/none")
    asking = guarded(root)
    assert asking.of(command(root, "c++ a.cpp")).refusal and asking.default().refusal
    assert not any(one() for one in runs)


def test_a_link_in_the_workspace_does_not_choose_the_program(root, tools):
    runs = fake(tools / "other")
    (root / "hop").symlink_to(tools / "other")
    (tools / "gcc").symlink_to(root / "hop")
    assert guarded(root).of(command(root, "gcc a.c")).refusal and not runs()


@pytest.mark.parametrize(
    ("name", "words"), [("tools/deploy", "name"), ("tools/gcc-ar", "name"), ("elsewhere/gcc", "PATH")]
)
def test_only_a_compiler_on_path_needs_no_trust(root, tools, name, words):
    runs = fake(root.parent / name)
    assert words in guarded(root).of(command(root, f"{root.parent / name} a.c")).refusal.reason
    assert not runs()


def test_none_is_run_when_none_may_be(root, tools):
    runs = fake(tools / "gcc")
    assert Toolchains(Trust(trusted=("*",), no_compiler=True)).of(command(root, "gcc a.c")).refusal
    assert not runs()


def test_cl_is_not_run_and_include_gives_its_folders(root, tools, monkeypatch):
    runs = fake(tools / "cl.exe")
    monkeypatch.setenv("INCLUDE", f"{root}/sdk;")
    text = "#if _MSVC_LANG == 201703 && defined _MSC_VER && !defined __GNUC__\n#include <sdk.h>\n#endif\n"
    write_files(root, {"sdk/sdk.h": "int a;", "a.cpp": text})
    reading = read(root, "cl.exe /std:c++17 a.cpp", asking=guarded(root, "*"))
    assert (reading.lines, reading.is_system(1), len(reading.doubts), runs()) == (1, True, 1, [])


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("sleep 60", "did not finish"),
        ("exec >&- 2>&-; sleep 60", "did not finish"),
        ("echo 'cc: error: no such target' >&2; exit 1", "no such target"),
        ("kill -9 $$", "exit status"),
        (r"printf 'hello\377\0'", "did not print"),
        ("yes", "printed more than"),
    ],
)
def test_a_bad_compiler_gives_one_message_and_an_estimate(root, tools, body, words):
    runs = fake(tools / "cc", body)
    write_files(root, {"a.c": "#ifdef __linux__\nint a;\n#else\nint b;\n#endif\n"})
    hangs = "sleep" in body
    asking = guarded(root, seconds=0.5 if hangs else 60)
    readings = [read(root, f"cc -O{level} a.c", asking=asking) for level in (1, 2, 2)]
    assert [(one.estimate, one.lines) for one in readings] == [(True, 2)] * 3
    (refusal,) = asking.refusals()
    assert words in refusal.reason
    assert len(runs()) <= (1 if hangs else 2)
    assert asking.learnt() and not asking.learnt(failures=False)


def test_the_children_of_a_hung_compiler_end_with_it(root, tools):
    fake(tools / "cc", f"sleep 60 & echo $! > {tools}/child; wait")
    guarded(root, seconds=1).of(command(root, "cc a.c"))
    try:
        child = psutil.Process(int((tools / "child").read_text()))
        psutil.wait_procs([child], timeout=0.5)
        assert child.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        pass


def test_features_are_asked_by_the_file_and_carry_over_to_another_process(root, tools):
    real = subprocess.check_output(["which", installed("gcc")], text=True).strip()
    runs = fake(tools / "cc", f'exec {real} "$@"')
    os.utime(tools / "cc", (0, 0))
    names = ["__builtin_expect", "__builtin_trap", *(f"none{at}" for at in range(20))]
    tests = "".join(f"#if HAS({name})\nint a;\n#endif\n" for name in names)
    write_files(root, {"a.c": f"#define HAS(x) __has_builtin(x)\n{tests}"})
    first = guarded(root)
    assert (read(root, "cc a.c", asking=first).lines, len(runs())) == (2, 2)

    policy, learnt = pickle.loads(pickle.dumps((first.policy, first.learnt())))
    assert (read(root, "cc a.c", asking=Toolchains(policy, learnt)).lines, len(runs())) == (2, 2)
    barred = Toolchains(Trust(no_compiler=True), learnt)
    assert barred.ask(*learnt.values(), Feature("__has_builtin", "new"), ()) is None
    assert first.ask(*learnt.values(), Feature("__has_builtin", 'x)\n#include "y"'), ()) is None
    assert len(runs()) == 2

    os.utime(tools / "cc", (1, 1))
    Toolchains(policy, learnt).of(command(root, "cc a.c"))
    assert len(runs()) == 3


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize(("unit", "language"), [("a.c", "c"), ("a.cc", "c++"), ("a.S", "assembler-with-cpp")])
def test_the_macros_are_those_that_the_compiler_lists(root, compiler, unit, language):
    words = [installed(compiler), "-O2", "-fPIC", "-pthread", "-nostdinc"]
    listed = subprocess.check_output([*words, "-dM", "-E", "-x", language, os.devnull], text=True)
    macros = guarded(root).of(command(root, " ".join([*words, unit]))).macros
    assert {f"#define {name}{text}" for name, text in macros.items()} == set(listed.splitlines())


def test_the_default_toolchains(root):
    installed("g++")
    asking = guarded(root)
    assert (
        "__cplusplus" in asking.default().macros and "__STDC_VERSION__" in asking.default(Language.C).macros
    )
    assert asking.of(asking.default_command(f"{root}/a.h")) is asking.default()


def test_nvcc_is_not_run_but_its_host_compiler_is(root, tools):
    runs = fake(tools / "nvcc")
    text = "#if defined __CUDACC__ && !defined __CUDA_ARCH__ && __cplusplus == 201402\nint a;\n#endif\n"
    write_files(root.parent, {"include/cuda_runtime.h": "int b;", "project/a.cu": text})
    line = f"nvcc -ccbin {installed('g++')} -arch sm_80 -std=c++14 a.cu"
    reading = read(root, line, asking=guarded(root))
    assert (reading.lines, reading.estimate, runs()) == (2, False, [])
