"""What a command says of a compiler that we do not run."""

import os
import re
from dataclasses import replace

from includemap.base.paths import folder_of, is_absolute, slashed
from includemap.build.command import CompileCommand, Dialect
from includemap.build.language import Language, driver_name
from includemap.build.toolchain import Toolchain
from includemap.build.trust import Refusal

_CXX_VERSIONS = {
    **dict.fromkeys(("98", "03"), 199711),
    **dict.fromkeys(("11", "0x"), 201103),
    **dict.fromkeys(("14", "1y"), 201402),
    **dict.fromkeys(("17", "1z"), 201703),
    "20": 202002,
}
_C_VERSIONS = {"99": 199901, "11": 201112, "17": 201710, "18": 201710}
_LANGUAGE_MACROS = {
    "__OBJC__": (Language.OBJECTIVE_C, Language.OBJECTIVE_CXX),
    "__CUDACC__": (Language.CUDA,),
    "__ASSEMBLER__": (Language.ASSEMBLY,),
}
_NOT_IN_CL = ("__GNUC__", "__clang__", "__linux__", "__unix__", "__APPLE__")
_CL = re.compile(r"(?i)cl(?:\.exe)?")


def assumed_toolchain(command: CompileCommand, language: Language, refusal: Refusal) -> Toolchain:
    name, msvc = driver_name(command), command.dialect is Dialect.MSVC
    macros: dict[str, str | None] = {one: " 1" for one, uses in _LANGUAGE_MACROS.items() if language in uses}
    macros |= _versions(command, language)
    undefined = {
        "__cplusplus",
        "__CUDA_ARCH__",
        *_LANGUAGE_MACROS,
        *(_NOT_IN_CL if _CL.fullmatch(name) else ()),
    }
    folders: tuple[str, ...] = ()
    if msvc:
        macros |= {"_WIN32": " 1", "_MSC_VER": None}
        if not {"/X", "-X"} & set(command.arguments):
            folders = tuple(filter(is_absolute, map(slashed, os.environ.get("INCLUDE", "").split(";"))))
    return Toolchain(
        name=name or "no compiler",
        language=language,
        refusal=refusal,
        macros=macros,
        undefined=frozenset(undefined - macros.keys()),
        operators=frozenset({"__has_include", *(() if msvc else ("__has_include_next",))}),
        folders=folders,
    )


def under_nvcc(host: Toolchain, nvcc: str | None, language: Language) -> Toolchain:
    """nvcc runs other programs, so its host compiler is asked in its place. This adds what nvcc would."""
    versions = dict.fromkeys(f"__CUDACC_VER_{part}__" for part in ("MAJOR", "MINOR", "BUILD"))
    is_cuda = language is Language.CUDA
    return replace(
        host,
        name=f"nvcc with {host.name}",
        macros={**host.macros, **versions, "__NVCC__": " 1", **({"__CUDACC__": " 1"} if is_cuda else {})},
        undefined=host.undefined - {"__CUDACC__"} if is_cuda else host.undefined,
        folders=(f"{folder_of(folder_of(nvcc))}/include", *host.folders) if nvcc else host.folders,
        implicit=(*host.implicit, "cuda_runtime.h") if is_cuda else host.implicit,
    )


def _versions(command: CompileCommand, language: Language) -> dict[str, str | None]:
    year = command.standard[-2:]
    if not language.is_cxx:
        return {"__STDC_VERSION__": f" {_C_VERSIONS[year]}L"} if year in _C_VERSIONS else {}
    version = f" {_CXX_VERSIONS[year]}L" if year in _CXX_VERSIONS else None
    if command.dialect is Dialect.GCC:
        return {"__cplusplus": version}
    # cl keeps __cplusplus at its value of 1998 unless it is told otherwise.
    is_stuck = _CL.fullmatch(driver_name(command)) and not any(
        word[1:] == "Zc:__cplusplus" for word in command.arguments
    )
    return {"_MSVC_LANG": version, "__cplusplus": " 199711L" if is_stuck else version}
