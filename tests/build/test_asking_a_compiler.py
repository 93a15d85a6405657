import json
import os
import pickle
import subprocess

import psutil
import pytest

from includemap.build.command import Language
from includemap.build.toolchain import Feature, Toolchains
from includemap.build.trust import Trust
from support.client import Client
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
    result = read(root, "cl.exe /std:c++17 a.cpp", asking=guarded(root, "*"))
    assert (result.lines, result.is_system(1), len(result.estimate_reasons), runs()) == (1, True, 1, [])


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
    results = [read(root, f"cc -O{level} a.c", asking=asking) for level in (1, 2, 2)]
    assert [(one.estimate, one.lines) for one in results] == [(True, 2)] * 3
    (refusal,) = asking.refusals()
    assert words in refusal.reason
    assert len(runs()) <= (1 if hangs else 2)
    assert asking.answers() and not asking.answers(failures=False)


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

    policy, answers = pickle.loads(pickle.dumps((first.policy, first.answers())))
    assert (read(root, "cc a.c", asking=Toolchains(policy, answers)).lines, len(runs())) == (2, 2)
    barred = Toolchains(Trust(no_compiler=True), answers)
    assert barred.ask(*answers.values(), Feature("__has_builtin", "new"), ()) is None
    assert first.ask(*answers.values(), Feature("__has_builtin", 'x)\n#include "y"'), ()) is None
    assert len(runs()) == 2

    os.utime(tools / "cc", (1, 1))
    Toolchains(policy, answers).of(command(root, "cc a.c"))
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
    result = read(root, line, asking=guarded(root))
    assert (result.lines, result.estimate, runs()) == (2, False, [])


def asked_with(root, tools, flags, answers=ANSWERS, unit="a.c"):
    """The flags of the last run, and those that were left out."""
    fake(tools / "cc", answers)
    toolchain = guarded(root).of(command(root, f"cc {flags} {unit}"))
    return " ".join(toolchain.invocation.flags).replace(f"{root}/", ""), " ".join(toolchain.left_out)


@pytest.mark.parametrize(
    ("flags", "passed", "left_out"),
    [
        ("-O2 -Wall -DA -fno-rtti -ftree-pre", "-O2 -fno-rtti", ""),
        ("-std=c++17 -std=c11", "-std=c11", ""),
        ("-march=../a --target=@b -O2", "-O2", "-march=../a --target=@b"),
        ("--target=amdgcn -mcpu=native -mtune=gfx900", "--target=amdgcn -mtune=gfx900", "-mcpu=native"),
        ("--target=arm -mcpu=native -mtune=r600", "--target=arm -mcpu=native -mtune=r600", ""),
        ("-Xclang -mthumb -Xclang -undef -O1", "-O1 -Xclang -mthumb", "-Xclang -undef"),
        ("--specs=nano.specs -specs=other.specs", "--specs=nano.specs", ""),
        ("--specs=nosys.specs", "", "--specs=nosys.specs"),
        ("-isysroot a --sysroot b", "-isysrootb -isysroota", ""),
        ("--sysroot= --cuda-path=c -isysroot a", "-isysroota", ""),
        ("-Wp,-isysroot,a", "", "-Wp,-isysroot,a"),
        ("-O../a --gcc-toolchain=/opt", "", "-O../a --gcc-toolchain=/opt"),
    ],
)
def test_what_gcc_is_asked_with(root, tools, flags, passed, left_out):
    write_files(root, {"nosys.specs": ""})
    assert asked_with(root, tools, flags) == (passed, left_out)


@pytest.mark.parametrize(
    ("names", "unit", "passed", "left_out"),
    [
        ("__clang_major__ __arm__", "a.c", "--sysroot=a -isysrootb", ""),
        ("__clang_major__ __GNUC__", "a.c", "", "--sysroot a -isysroot b"),
        ("__clang_major__ __arm__", "a.cu", "", "--sysroot a --cuda-path=c -isysroot b"),
        ("__arm__", "a.c", "", "--sysroot a -isysroot b"),
    ],
)
def test_the_first_answer_decides_whether_folders_are_named(root, tools, names, unit, passed, left_out):
    answers = ANSWERS.replace("#define __GNUC__ 9", r"\n".join(f"#define {name} 1" for name in names.split()))
    assert asked_with(root, tools, "--sysroot a --cuda-path=c -isysroot b", answers, unit) == (
        passed,
        left_out,
    )


def test_a_compiler_that_fails_without_the_folders_is_not_given_them(root, tools):
    runs = fake(tools / "cc", "exit 1")
    assert guarded(root).of(command(root, "cc --sysroot=a a.c")).refusal and len(runs()) == 1


def test_one_relative_sysroot_in_two_directories(root, tools):
    fake(tools / "cc")
    asking = guarded(root)
    for folder in (root / "a", root / "b"):
        assert asking.of(command(folder, "cc --sysroot=s a.c")).invocation.flags == (f"-isysroot{folder}/s",)


@pytest.mark.parametrize("cache", ["ccache", "distcc"])
def test_the_compiler_behind_a_link_to_a_cache_is_the_one_that_is_asked(root, tools, monkeypatch, cache):
    cache_runs, links = fake(tools / cache), root.parent / "links"
    fake(tools / "xyz-gcc")
    links.mkdir()
    for name in ("xyz-gcc", "none-gcc"):
        (links / name).symlink_to(tools / cache)
    monkeypatch.setenv("PATH", f"{links}:{os.environ['PATH']}")
    for driver in ("xyz-gcc", tools / "xyz-gcc"):
        assert guarded(root).of(command(root, f"{driver} a.c")).path == f"{tools}/xyz-gcc"
    assert "behind" in guarded(root).of(command(root, "none-gcc a.c")).refusal.reason
    assert not cache_runs()


def test_a_trusted_link_keeps_its_name(root, tools):
    fake(root.parent / "sdk/clang")
    (tools / "arm-clang").symlink_to(root.parent / "sdk/clang")
    for glob in (f"{root.parent}/sdk/*", f"{tools}/*"):
        assert Trust((str(root),), (glob,)).program("arm-clang", "") == f"{tools}/arm-clang"


@pytest.mark.parametrize(
    "printed",
    [
        " {} -E -quiet probe",
        ' "{}" -cc1 -E',
        "Configuration file: {}",
        "Reading specs from {}",
        'ignoring nonexistent directory "{}"',
    ],
)
def test_answers_go_stale_with_what_the_compiler_read(root, tools, printed):
    path = root.parent / "part"
    runs = fake(tools / "cc", f"echo '{printed.format(path)}' >&2\n{ANSWERS}")
    os.utime(tools / "cc", (0, 0))
    if "nonexistent" not in printed:
        path.touch()
        os.utime(path, (0, 0))
    first, one = guarded(root), command(root, "cc a.c")
    first.of(one)
    Toolchains(first.policy, first.answers()).of(one)
    assert first.is_current() and len(runs()) == 1
    os.utime(path, (1, 1)) if path.exists() else path.mkdir()
    Toolchains(first.policy, first.answers()).of(one)
    assert not first.is_current() and len(runs()) == 2


def test_a_replaced_compiler_is_noticed(root, tools):
    fake(tools / "cc")
    os.utime(tools / "cc", (0, 0))
    asking = guarded(root)
    asking.of(command(root, "cc a.c"))
    os.utime(tools / "cc", (1, 1))
    assert not asking.is_current()


@pytest.mark.parametrize("trusted", [True, False])
def test_an_editor_that_does_not_trust_the_workspace_has_no_compiler_run(root, tools, tmp_path, trusted):
    runs = fake(tools / "g++")
    entries = [{"directory": str(root), "file": "a.cpp", "command": "g++ -c a.cpp"}]
    files = {"compile_commands.json": json.dumps(entries), "a.cpp": '#include "a.h"\n', "a.h": "int a;\n"}
    write_files(root, files)
    with Client(root, options={"trusted": trusted}) as client:
        client.open(root / "a.cpp")
        client.ready()
        assert "a.h" in client.hover(root / "a.cpp", 1)
        client.request("includemap/costliest", {})
    assert bool(runs()) == trusted


def test_the_host_compiler_of_nvcc_may_be_named_by_its_folder(root, tools):
    fake(tools / "g++")
    assert guarded(root).of(command(root, f"nvcc -ccbin {tools} a.cu")).path == f"{tools}/g++"


def test_a_compiler_that_breaks_on_a_feature_is_not_asked_again(root, tools):
    real = subprocess.check_output(["which", installed("gcc")], text=True).strip()
    runs, asking = fake(tools / "cc", f'case "$*" in *-dD*) exec {real} "$@";; esac; yes'), guarded(root)
    os.utime(tools / "cc", (0, 0))
    toolchain = asking.of(command(root, "cc a.c"))
    assert [asking.ask(toolchain, Feature("__has_builtin", name), ()) for name in "ab"] == [None, None]
    assert len(runs()) == 2 and "printed more than" in asking.refusals()[0].reason
