"""Chooses the function to run. Its versions for several dtypes count as one."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from runner.backends.acl.aclnn import PHASE_ONE
from runner.dtypes import find_dtype
from runner.errors import ConfigError, nearest
from runner.impls.headers.declarations import Declarations
from runner.impls.headers.prototype import STREAM_TYPES, Prototype

SLOT = "{dtype}"
_TEMPLATE_DTYPES = {"fp32": "float", "fp16": "half"}  # what nearly every vector instruction takes


@dataclass(frozen=True)
class Version:
    prototype: Prototype
    dtype: str | None = None  # what its name or its template argument tells
    spelling: str = ""  # of that dtype in its name


@dataclass(frozen=True)
class ChosenFunction:
    call: str  # with SLOT or {ctype} if it has several versions
    versions: tuple[Version, ...]
    declarations: Declarations
    two_phase: bool = False
    template_values: dict[str, str] = field(default_factory=dict)  # the types of those that are no types

    @property
    def prototype(self) -> Prototype:
        return self.versions[0].prototype


def choose_function(
    declarations: Declarations, file: str, wanted: str | None, with_kernels: bool
) -> ChosenFunction:
    """Raises ValueError for a function that is overloaded or not understood."""
    ranks = {name: _rank(name, declarations, with_kernels) for name in declarations.function_names}
    callable_names = [name for name, rank in ranks.items() if rank]
    groups: dict[str, list[str]] = {}
    for name in callable_names:
        groups.setdefault(_pattern(name)[0], []).append(name)
    if wanted is None:
        names = _likeliest(file, groups, ranks)
    else:
        stems = {pattern.replace(f"_{SLOT}", ""): group for pattern, group in groups.items()}
        names = (stems | groups | {name: [name] for name in callable_names}).get(wanted, [])
        if not names:
            raise ConfigError(f"{file} declares no launcher '{wanted}'. {nearest(wanted, callable_names)}")
    if names[0].startswith("aclnn"):
        return choose_op(declarations, file, names[0])
    if not declarations.overloads(names[0]):
        return _template(names[0], declarations)
    return _with_versions(names, declarations)


def choose_op(declarations: Declarations, file: str, name: str) -> ChosenFunction:
    op = name.removesuffix(PHASE_ONE)
    if op + PHASE_ONE not in declarations.function_names:
        hint = nearest(op + PHASE_ONE, declarations.function_names)
        raise ConfigError(f"{file} does not declare {op}{PHASE_ONE}. {hint}")
    return ChosenFunction(op, (Version(declarations.function(op + PHASE_ONE)),), declarations, two_phase=True)


def _rank(name: str, declarations: Declarations, with_kernels: bool) -> int:
    """A function that takes a stream comes before a kernel, and that before others. 0: it cannot be run."""
    if declarations.is_kernel(name):
        return 2 if with_kernels else 0
    try:
        found = declarations.overloads(name)
    except ValueError:  # which is told if it is chosen
        return 1
    if name == "main" or not any(each.exported for each in found):
        return 0
    return 3 if any(each.type in STREAM_TYPES or each.name == "stream" for each in found[0].parameters) else 1


def _pattern(name: str) -> tuple[str, str]:
    """The name with SLOT for its last word that is a dtype, and that word."""
    words = name.removesuffix(PHASE_ONE * name.startswith("aclnn")).split("_")
    slots = [index for index, word in enumerate(words) if index and find_dtype(word)]
    if not slots:
        return "_".join(words), ""
    return "_".join([*words[: slots[-1]], SLOT, *words[slots[-1] + 1 :]]), words[slots[-1]]


def _likeliest(file: str, groups: dict[str, list[str]], ranks: dict[str, int]) -> list[str]:
    if not groups:
        raise ConfigError(
            f"{file} declares no function that a library can export. Declare the host function that launches "
            'the kernel (a template needs an extern "C" wrapper), or give the kernel\'s file with --source.'
        )
    best = max(ranks.values())
    likely = {pattern: names for pattern, names in groups.items() if best in map(ranks.get, names)}
    for pattern in [each for each in likely if SLOT in each]:
        likely.pop(pattern.replace(f"_{SLOT}", ""), None)  # the version for a default dtype
    if len(likely) > 1:
        listed = ", ".join(names[0] if len(names) == 1 else pattern for pattern, names in likely.items())
        hidden = " If an #if hides the kernel of a source, give -D." * (best == 1)
        raise ConfigError(
            f"{file} declares several launchers. Choose with --function from: {listed}.{hidden}"
        )
    return next(iter(likely.values()))


def _with_versions(names: list[str], declarations: Declarations) -> ChosenFunction:
    versions = []
    for name in names:
        spelling = _pattern(name)[1]
        dtype = find_dtype(spelling)
        versions.append(Version(declarations.function(name), dtype.name if dtype else None, spelling))
    counts = {len(version.prototype.parameters) for version in versions}
    if len(counts) > 1 or len({version.dtype for version in versions}) < len(versions):
        raise ConfigError(
            f"These are not one launcher per dtype: {', '.join(names)}. Choose with --function."
        )
    return ChosenFunction(
        _pattern(names[0])[0] if len(names) > 1 else names[0], tuple(versions), declarations
    )


def _template(name: str, declarations: Declarations) -> ChosenFunction:
    """Each type is taken for the case's dtype, and each value for a parameter of the impl."""
    listed = [each.rpartition(" ")[::2] for each in declarations.template_parameters(name)]
    values = {
        each or f"value{index}": kind for index, (kind, each) in enumerate(listed) if kind != "typename"
    }

    def instance(ctype: str) -> Prototype:
        arguments = (ctype if kind == "typename" else f"({kind})1" for kind, _ in listed)
        return declarations.function(f"{name}<{', '.join(arguments)}>")

    versions = [Version(instance(ctype), dtype, dtype) for dtype, ctype in _TEMPLATE_DTYPES.items()]
    if len(values) == len(listed):
        versions = [replace(versions[0], dtype=None)]
    names = iter(values)
    slots = ("{ctype}" if kind == "typename" else f"{{{next(names)}}}" for kind, _ in listed)
    return ChosenFunction(
        f"{name}<{', '.join(slots)}>", tuple(versions), declarations, template_values=values
    )
