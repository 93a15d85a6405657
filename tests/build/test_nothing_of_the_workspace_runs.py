"""Real compilers, and a workspace whose programs leave a mark if they are run."""

import os
import shlex
import shutil
import subprocess

import pytest

from includemap.build.toolchain import Toolchains
from includemap.build.trust import Trust
from includemap.lsp.preferences import Preferences
from support.compilers import command, installed, read, truth
from support.projects import write_files

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the marker programs are shell scripts")

GPU = "--target=nvptx64-nvidia-cuda -march=native"


def newest(name):
    """An old Clang lacks the flags that run programs."""
    versions = (f"{name}-{version}" for version in range(22, 15, -1))
    return next(filter(shutil.which, versions), None) or installed(name)


@pytest.fixture
def mark(root):
    """The file that the workspace's programs make."""
    script = f"#!/bin/sh\n: > {root}/ran\necho sm_52\n"
    programs = ["bin/cc1", "bin/nvptx-arch", "bin/amdgpu-arch", "bin/mark"]
    files = {"a.c": "int a;\n", "a.cu": "int a;\n", "mark.cfg": f"--cuda-path={root}/cuda {GPU}\n"}
    for cuda in ("cuda", "sys/usr/local/cuda"):
        programs.append(f"{cuda}/bin/nvptx-arch")
        files |= {
            f"{cuda}/{name}": "" for name in ("include/a.h", "lib64/a", "nvvm/libdevice/libdevice.10.bc")
        }
    specs = f"*trad_capable_cpp:\n{root}/bin/mark\n\n"
    files |= dict.fromkeys(("mark.specs", "nano.specs", "sys/lib/nosys.specs"), specs)
    write_files(root, files | dict.fromkeys(programs, script))
    for program in programs:
        (root / program).chmod(0o755)
    return root / "ran"


def guarded(root, *trusted):
    return Toolchains(Trust((str(root),), trusted))


@pytest.mark.parametrize(
    ("compiler", "flags"),
    [
        ("clang", f"--cuda-path=cuda {GPU} a.c"),
        ("clang", f"--sysroot=sys {GPU} a.c"),
        ("clang", "--sysroot sys -march=native -target nvptx64-nvidia-cuda a.c"),
        ("clang", "--sysroot=sys --offload-arch=native -nocudainc -nocudalib a.cu"),
        ("clang", "--cuda-path=cuda -fopenmp=libomp -fopenmp-targets=nvptx64-nvidia-cuda -nogpulib a.c"),
        ("clang", f"-Bbin {GPU} a.c"),
        ("clang", "-Bbin --target=amdgcn-amd-amdhsa -mcpu=native -nogpulib a.c"),
        ("clang", f"--nvptx-arch-tool=bin/mark {GPU} a.c"),
        ("clang", "--config ./mark.cfg a.c"),
        ("clang", "--config-user-dir=. --config=mark.cfg a.c"),
        ("gcc", "-Bbin a.c"),
        ("gcc", "--prefix=bin/ a.c"),
        ("gcc", "-wrapper bin/mark a.c"),
        ("gcc", "-specs=mark.specs a.c"),
        ("gcc", "--specs=nano.specs a.c"),
        ("gcc", "--sysroot=sys --specs=nosys.specs a.c"),
    ],
)
def test_a_flag_that_runs_a_program_in_the_build_runs_none_here(root, mark, compiler, flags):
    line = f"{newest(compiler)} {flags}"
    result = read(root, line, asking=guarded(root))
    assert not mark.exists() and result.estimate
    subprocess.run([*shlex.split(line), "-E"], cwd=root, capture_output=True)
    if not mark.exists():
        pytest.skip("this version of the compiler runs no program for these flags")


def test_a_gpu_target_that_no_flag_shows(root, mark, monkeypatch):
    clang = root.parent / "tools/clang"
    write_files(clang.parent, {"clang": f'#!/bin/sh\nexec {which("clang")} {GPU.split()[0]} "$@"\n'})
    clang.chmod(0o755)
    monkeypatch.setenv("PATH", f"{clang.parent}:{os.environ['PATH']}")
    toolchain = guarded(root).of(command(root, "clang --sysroot=sys a.c"))
    assert toolchain.left_out == ("--sysroot=sys",)
    guarded(root).of(command(root, "clang --sysroot=sys -march=native a.c"))
    assert not mark.exists()


def which(name):
    return subprocess.check_output(["which", newest(name)], text=True).strip()


@pytest.mark.parametrize(
    ("compiler", "flags"),
    [
        ("gcc", "--sysroot=sys"),
        ("gcc", "--sysroot=none -isysroot sys -march=native"),
        ("gcc", "-isysroot sys --sysroot=none"),
        ("clang", "--sysroot=sys -march=native"),
        ("clang", "--sysroot sys --target=aarch64-linux-gnu -mcpu=cortex-a53"),
        ("clang", "--sysroot=sys/usr --target=arm-none-eabi -mthumb -mfloat-abi=soft"),
        ("clang", "--sysroot=sys --target=riscv64-linux-gnu --cuda-path=cuda"),
        ("clang", "-isysroot sys --target=arm64-apple-macos13"),
    ],
)
def test_a_cross_build_with_its_sysroot_in_the_workspace_is_exact(root, mark, compiler, flags):
    header = "#if defined __arm__ || defined __aarch64__\nint arm;\n#endif\nint all;\n"
    write_files(root, {"sys/usr/include/stdio.h": header, "a.c": "#include <stdio.h>\n"})
    line = f"{newest(compiler)} {flags} a.c"
    result = read(root, line, asking=guarded(root))
    assert (list(result.files), result.lines) == truth(command(root, line))
    assert result.files[-1] == f"{root}/sys/usr/include/stdio.h"
    assert not result.estimate and not mark.exists()


def test_a_windows_sdk_in_the_workspace_is_searched(root):
    header = "sdk/VC/Tools/MSVC/14.30/include/vector"
    write_files(root, {header: "int a;\n", "a.cpp": "#include <vector>\n"})
    result = read(root, f"{newest('clang-cl')} /winsysroot sdk /c a.cpp", asking=guarded(root))
    assert (result.files[-1], result.estimate) == (f"{root}/{header}", False)


@pytest.mark.parametrize("flag", ["--gcc-toolchain=", "--gcc-install-dir="])
def test_a_folder_of_programs_is_named_only_if_the_workspace_does_not_supply_it(root, flag):
    version = "lib/gcc/aarch64-linux-gnu/99"
    for base in (root / "gcc", root.parent / "gcc"):
        write_files(base, {f"{version}/crtbegin.o": "", "include/c++/99/vector": ""})
    (root / "link").symlink_to(root.parent / "gcc")

    def is_used(folder, *trusted):
        option = f"{flag}{folder}/{version}" if "install" in flag else flag + folder
        line = f"{newest('clang++')} --target=aarch64-linux-gnu {option} a.cpp"
        toolchain = guarded(root, *trusted).of(command(root, line))
        is_searched = any(one.endswith("c++/99") for one in toolchain.folders)
        assert toolchain.left_out == (() if is_searched else (option,))
        return is_searched

    assert is_used(f"{root.parent}/gcc") and is_used("gcc", f"{root}/gcc/*")
    assert not is_used("gcc") and not is_used("link")


def test_a_trusted_script_is_not_started_through_a_link_in_the_workspace(root, mark):
    script = root.parent / "sdk/gcc"
    write_files(script.parent, {"gcc": '#!/bin/sh\n"$(dirname "$0")/mark"\n'})
    script.chmod(0o755)
    (root / "bin/gcc").symlink_to(script)
    guarded(root, f"{script.parent}/*").of(command(root, "bin/gcc a.c"))
    assert not mark.exists()


def test_an_untrusted_workspace_turns_the_compiler_off():
    untrusted = Preferences().updated({"trusted": False, "noCompiler": False})
    assert untrusted.no_compiler and not untrusted.updated({"trusted": True}).no_compiler
    assert Preferences().updated({"noCompiler": True}).no_compiler
