"""The CMake file that sets up a plan.

It names each source that was proven. Any other, such as one that an option adds, is compiled as before.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping

from includemap.build.command import Language
from includemap.refactor.speedup.plan import HEADER_CONDITION, Plan, Precompiled

MARK = "Written by `includemap speedup`"
_WIDTH = 100

_TOP = """\
# Precompiled headers and unity builds. {mark}, which compared the code of
# each source named here with and without them. Other sources are compiled as before.
#
#   -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON  turns the precompiled headers off
#   -DCMAKE_UNITY_BUILD=ON                 compiles each batch as one unit

if(CMAKE_VERSION VERSION_LESS 3.18 OR NOT CMAKE_SYSTEM_NAME STREQUAL "{system}" OR MSVC
   OR NOT "${{CMAKE_C_COMPILER_ID}} ${{CMAKE_CXX_COMPILER_ID}}" MATCHES "GNU|Clang")
  return()
endif()
cmake_policy(VERSION 3.18)
"""

_PRECOMPILE = r"""
# Lists the sources of a target that are not among those proven, or that have flags of their own.
function(speedup_other_sources result target)
  get_target_property(sources ${target} SOURCES)
  get_target_property(source_dir ${target} SOURCE_DIR)
  get_target_property(binary_dir ${target} BINARY_DIR)
  string(REGEX MATCHALL "([A-Z]:/)?[^;:<>]+" sources "${sources}") # also within generator expressions
  list(FILTER sources INCLUDE REGEX "\\.(c|C|cc|CC|cp|cpp|CPP|cxx|c\\+\\+)$")
  set(others "")
  foreach(source IN LISTS sources)
    get_filename_component(path "${source}" ABSOLUTE BASE_DIR "${source_dir}")
    if(NOT EXISTS "${path}")
      get_filename_component(path "${source}" ABSOLUTE BASE_DIR "${binary_dir}")
    endif()
    foreach(property COMPILE_DEFINITIONS COMPILE_FLAGS COMPILE_OPTIONS INCLUDE_DIRECTORIES)
      get_source_file_property(flags "${path}" TARGET_DIRECTORY ${target} ${property})
      if(flags OR NOT path IN_LIST ARGN)
        list(APPEND others "${path}")
        break()
      endif()
    endforeach()
  endforeach()
  set(${result} "${others}" PARENT_SCOPE)
endfunction()

# The first target precompiles the headers. The others reuse them while their settings are the same.
function(speedup_precompile language)
  cmake_parse_arguments(PARSE_ARGV 1 arg "EXTEND" "" "TARGETS;HEADERS;SOURCES")
  set(text "#if @CONDITION@\n")
  foreach(header IN LISTS arg_HEADERS)
    if(NOT header MATCHES "^<")
      set(header "\"${CMAKE_CURRENT_LIST_DIR}/${header}\"")
    endif()
    string(APPEND text "#if __has_include(${header})\n#include ${header}\n#endif\n")
  endforeach()
  set(proven "")
  foreach(source IN LISTS arg_SOURCES)
    get_filename_component(path "${source}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_LIST_DIR}")
    list(APPEND proven "${path}")
  endforeach()
  set(owner "")
  foreach(target IN LISTS arg_TARGETS)
    if(NOT TARGET ${target})
      continue()
    endif()
    set(unsuited FALSE)
    foreach(property IMPORTED ALIASED_TARGET PRECOMPILE_HEADERS_REUSE_FROM ${language}_CLANG_TIDY
                     ${language}_INCLUDE_WHAT_YOU_USE)
      get_target_property(value ${target} ${property})
      if(value)
        set(unsuited TRUE)
      endif()
    endforeach()
    if(unsuited)
      continue()
    endif()
    speedup_other_sources(others ${target} ${proven})
    get_target_property(existing ${target} PRECOMPILE_HEADERS)
    if(existing AND (others OR NOT arg_EXTEND))
      continue()
    endif()
@SHARING@    if(others)
      set_source_files_properties(${others} TARGET_DIRECTORY ${target} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
    endif()
@PRECOMPILING@  endforeach()
endfunction()
"""
_OWNING = r"""set(file "${CMAKE_CURRENT_BINARY_DIR}/speedup/${target}.h")
file(GENERATE OUTPUT "${file}" CONTENT "${text}#endif\n")
target_precompile_headers(${target} PRIVATE "$<$<COMPILE_LANGUAGE:${language}>:${file}>")
"""
_SHARING = """\
    set(settings "")
    foreach(property TYPE SOURCE_DIR COMPILE_DEFINITIONS COMPILE_FEATURES COMPILE_FLAGS COMPILE_OPTIONS
                     INCLUDE_DIRECTORIES LINK_LIBRARIES ENABLE_EXPORTS POSITION_INDEPENDENT_CODE
                     INTERPROCEDURAL_OPTIMIZATION VISIBILITY_INLINES_HIDDEN ${language}_VISIBILITY_PRESET
                     ${language}_STANDARD ${language}_EXTENSIONS)
      get_target_property(value ${target} ${property})
      string(APPEND settings "${value} ")
    endforeach()
    if(owner AND NOT settings STREQUAL owner_settings)
      continue()
    endif()
"""
_REUSING = """\
    if(owner)
      target_precompile_headers(${target} REUSE_FROM ${owner})
      continue()
    endif()
    set(owner ${target})
    set(owner_settings "${settings}")
"""

_BATCH = """
# In this mode, a source that is in no batch is compiled alone.
function(speedup_use_batches directory)
  get_property(targets DIRECTORY "${directory}" PROPERTY BUILDSYSTEM_TARGETS)
  set_property(TARGET ${targets} PROPERTY UNITY_BUILD_MODE GROUP)
  get_property(children DIRECTORY "${directory}" PROPERTY SUBDIRECTORIES)
  foreach(child IN LISTS children)
    speedup_use_batches("${child}")
  endforeach()
endfunction()

function(speedup_batch name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "TARGETS;SOURCES")
  foreach(target IN LISTS arg_TARGETS)
    if(TARGET ${target})
      foreach(source IN LISTS arg_SOURCES)
        get_filename_component(path "${source}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_LIST_DIR}")
        set_source_files_properties("${path}" TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${name})
      endforeach()
    endif()
  endforeach()
endfunction()
"""


def quoted(text: str) -> str:
    return '"{}"'.format(re.sub(r'[\\"$]', r"\\\g<0>", text))


def script(plan: Plan, system: str, named: Callable[[str], str]) -> str:
    """`named` gives a path as the script spells it, with no character that is special within quotes."""
    parts = [_TOP.format(mark=MARK, system=system)]
    if plan.precompiled:
        parts.append(_precompile_function(any(len(one.targets) > 1 for one in plan.precompiled)))
    parts.append(_BATCH if plan.batches else _BATCH.partition("\nfunction(speedup_batch")[0])
    parts += (f"\n{_precompile(one, named, '')}" for one in plan.precompiled if one.in_unity)
    parts.append('\nif(CMAKE_UNITY_BUILD)\n  speedup_use_batches("${CMAKE_CURRENT_SOURCE_DIR}")\n')
    for number, batch in enumerate(plan.batches, 1):
        lists = {"TARGETS": batch.targets, "SOURCES": map(named, batch.sources)}
        parts.append(_call(f"speedup_batch(batch{number}", lists, "  "))
    apart = [_precompile(one, named, "  ") for one in plan.precompiled if not one.in_unity]
    return "".join([*parts, "else()\n" if apart else "", *apart, "endif()\n"])


def _precompile_function(is_shared: bool) -> str:
    owning = "".join(f"    {line}\n" for line in _OWNING.splitlines())
    text = _PRECOMPILE.replace("@CONDITION@", HEADER_CONDITION)
    if not is_shared:
        text = re.sub(r'  set\(owner ""\)\n| The others reuse .*', "", text).replace("The first", "The")
    text = text.replace("@SHARING@", _SHARING if is_shared else "")
    return text.replace("@PRECOMPILING@", _REUSING + owning if is_shared else owning)


def _precompile(step: Precompiled, named: Callable[[str], str], indent: str) -> str:
    language = "CXX" if step.language is Language.CXX else "C"
    lists = {
        "TARGETS": step.targets,
        "HEADERS": (one.spelling or named(one.path) for one in step.headers),
        "SOURCES": map(named, step.sources),
    }
    return _call(f"speedup_precompile({language}{' EXTEND' if step.extends else ''}", lists, indent)


def _call(start: str, lists: Mapping[str, Iterable[str]], indent: str) -> str:
    lines = [line for keyword, values in lists.items() for line in _filled(keyword, values, f"{indent}  ")]
    return "\n".join([indent + start, *lines]) + ")\n"


def _filled(keyword: str, values: Iterable[str], indent: str) -> Iterator[str]:
    line = indent + keyword
    for value in values:
        word = value if re.fullmatch(r"[\w./+<>-]+", value) else f'"{value}"'
        if len(line) + len(word) >= _WIDTH and line.strip() != keyword:
            yield line
            line = indent + " " * len(keyword)
        line += f" {word}"
    yield line
