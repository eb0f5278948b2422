"""Has the C++ compiler judge whether our C declarations are those of someone else's headers."""

import os
import re
import subprocess

_COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*", re.DOTALL)
_NUMBER_MACRO = re.compile(r"^#define (\w+) +(-?\d\w*) *$", re.MULTILINE)
_NOT_A_STATEMENT = re.compile(r'^(#.*|extern "C" \{|\})$|ACL_FUNC_VISIBILITY', re.MULTILINE)
_ENUM = re.compile(r"typedef enum \w* ?\{(.*)\} (\w+)")
_TYPEDEF = re.compile(r"typedef (.*?) ?(\w+)")
_FUNCTION = re.compile(r"([^(]*?) ?(\w+)(\(.*\))")


def claims(source):
    """By name, a C++ condition for everything that the source declares. Nothing is passed over."""
    source = _COMMENT.sub("", source)
    found = {name: f"{name} == {value}" for name, value in _NUMBER_MACRO.findall(source)}
    for statement in _NOT_A_STATEMENT.sub("", source).split(";"):
        if statement := " ".join(statement.split()):
            found |= _claims_of(statement)
    return found


def _claims_of(statement):
    if enum := _ENUM.fullmatch(statement):
        members = (member.split("=") for member in enum[1].split(","))
        return {
            name.strip(): f"{name} == {value} && std::is_same_v<decltype({name}), {enum[2]}>"
            for name, value in members
        }
    if alias := _TYPEDEF.fullmatch(statement):
        return {alias[2]: f"std::is_same_v<{alias[2]}, {alias[1]}>"}
    result, name, parameters = _FUNCTION.fullmatch(statement).groups()
    return {name: f"std::is_same_v<decltype({name}), {result}{parameters}>"}


def record_claims(record, trace, prefix, kind):
    """The same for what a KernelTrace takes a kernel's record to be."""
    types = {"start": "uint64_t", "end": "uint64_t", "name": "const char*"}
    return {
        f"{record}_{field}": f"offsetof({record}, {field}) == {getattr(trace.layout, field)} && "
        f"std::is_same_v<decltype({record}::{field}), {wanted}>"
        for field, wanted in types.items()
    } | {
        f"{record}_kind": f"offsetof({record}, kind) == 0 && "
        f"{prefix}_ACTIVITY_KIND_{kind} == {trace.layout.kind}",
        "end_of_buffer": f"{prefix}_ERROR_MAX_LIMIT_REACHED == {trace.end_of_buffer}",
    }


def disputed(conditions, preamble, include_folders):
    """The names whose conditions are false, or mention something that the headers lack."""
    lines = [f'#line 1 "claim:{name}"\nstatic_assert({condition});' for name, condition in conditions.items()]
    compiler = [os.environ.get("CXX", "c++"), "-std=c++17", "-fsyntax-only", "-w", "-x", "c++", "-"]
    compiled = subprocess.run(
        [*compiler, *(f"-I{folder}" for folder in include_folders)],
        input="\n".join(["#include <cstddef>\n#include <type_traits>", preamble, *lines]),
        capture_output=True,
        text=True,
        env={**os.environ, "LC_ALL": "C"},
        check=False,
    )
    names = set(re.findall(r"^claim:(\w+):.* error", compiled.stderr, re.MULTILINE))
    assert bool(names) == bool(compiled.returncode), compiled.stderr
    return names
