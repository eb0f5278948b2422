"""Chooses the launcher among a header's functions. Its versions for several dtypes count as one."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from runner.backends.acl.aclnn import PHASE_ONE
from runner.backends.discovery import discover
from runner.dtypes import find_dtype
from runner.errors import ConfigError, nearest
from runner.impls.headers.declarations import Declarations
from runner.impls.headers.includes import read_sources
from runner.impls.headers.prototype import STREAM_TYPES, Prototype
from runner.impls.headers.search import find_header, nearest_op

SLOT = "{dtype}"


@dataclass(frozen=True)
class Member:
    prototype: Prototype
    dtype: str | None = None  # what its name tells
    spelling: str = ""  # of that dtype in its name


@dataclass(frozen=True)
class Family:
    call: str  # with SLOT if it has several members
    members: tuple[Member, ...]
    declarations: Declarations
    two_phase: bool = False

    @property
    def prototype(self) -> Prototype:
        return self.members[0].prototype


def choose_function(header: Path, wanted: str | None) -> Family:
    """Raises ValueError for an overloaded function."""
    declarations = Declarations(read_sources([header]))
    exported = [name for name in declarations.function_names if _is_exported(name, declarations)]
    groups: dict[str, list[str]] = {}
    for name in exported:
        groups.setdefault(_pattern(name)[0], []).append(name)
    if wanted is None:
        names = _only_launcher(header, groups, declarations)
    else:
        stems = {pattern.replace(f"_{SLOT}", ""): group for pattern, group in groups.items()}
        names = (stems | groups | {name: [name] for name in exported}).get(wanted, [])
    if not names:
        raise ConfigError(f"{header} declares no launcher '{wanted}'. {nearest(wanted, exported)}")
    if names[0].startswith("aclnn"):
        return choose_op(names[0], header, "auto")
    return _family(names, declarations)


def choose_op(name: str, header: Path | None, backend: str) -> Family:
    op = name.removesuffix(PHASE_ONE)
    if not op.startswith("aclnn"):
        raise ConfigError(f"--aclnn: '{name}' is not an aclnn op. Give a name such as aclnnSoftmax.")
    if header is None:
        install = discover(backend)
        header = find_header(op + PHASE_ONE, install.includes)
        if header is None:
            raise ConfigError(
                f"No header of the {install.backend} backend declares {op}. "
                f"{nearest_op(op, install.includes)} For another op, add --header."
            )
    declarations = Declarations(read_sources([header]))
    if op + PHASE_ONE not in declarations.function_names:
        hint = nearest(op + PHASE_ONE, declarations.function_names)
        raise ConfigError(f"{header} does not declare {op}{PHASE_ONE}. {hint}")
    return Family(op, (Member(declarations.function(op + PHASE_ONE)),), declarations, two_phase=True)


def _is_exported(name: str, declarations: Declarations) -> bool:
    try:
        return any(each.exported for each in declarations.overloads(name))
    except ValueError:  # which is told if it is chosen
        return True


def _pattern(name: str) -> tuple[str, str]:
    """The name with SLOT for its last word that is a dtype, and that word."""
    words = name.removesuffix(PHASE_ONE * name.startswith("aclnn")).split("_")
    slots = [index for index, word in enumerate(words) if index and find_dtype(word)]
    if not slots:
        return "_".join(words), ""
    return "_".join([*words[: slots[-1]], SLOT, *words[slots[-1] + 1 :]]), words[slots[-1]]


def _only_launcher(header: Path, groups: dict[str, list[str]], declarations: Declarations) -> list[str]:
    """Among several functions, the launcher is the one that takes a stream."""

    def takes_stream(name: str) -> bool:
        try:
            parameters = declarations.overloads(name)[0].parameters
        except ValueError:
            return False
        return any(each.type in STREAM_TYPES or each.name == "stream" for each in parameters)

    if not groups:
        raise ConfigError(
            f"{header} declares no function that a library can export. Declare the host function that "
            'launches the kernel; a template needs an extern "C" wrapper.'
        )
    likely = {pattern: names for pattern, names in groups.items() if any(map(takes_stream, names))} or groups
    for pattern in [each for each in likely if SLOT in each]:
        likely.pop(pattern.replace(f"_{SLOT}", ""), None)  # the family's own default
    if len(likely) > 1:
        listed = ", ".join(names[0] if len(names) == 1 else pattern for pattern, names in likely.items())
        raise ConfigError(f"{header} declares several launchers. Choose with --function from: {listed}.")
    return next(iter(likely.values()))


def _family(names: list[str], declarations: Declarations) -> Family:
    members = []
    for name in names:
        spelling = _pattern(name)[1]
        dtype = find_dtype(spelling)
        members.append(Member(declarations.function(name), dtype.name if dtype else None, spelling))
    counts = {len(member.prototype.parameters) for member in members}
    if len(counts) > 1 or len({member.dtype for member in members}) < len(members):
        raise ConfigError(
            f"These are not one launcher per dtype: {', '.join(names)}. Choose with --function."
        )
    return Family(_pattern(names[0])[0] if len(names) > 1 else names[0], tuple(members), declarations)
