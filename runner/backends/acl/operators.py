"""Chooses an install's aclnn libraries: one family of built-in ones, and the vendor packages that suit it."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from runner.backends.acl.driver import read_setting
from runner.backends.elf import needed_libraries

VENDOR_LIBRARY = "op_api/lib/libcust_opapi.so"
# CANN forbids a process to hold both families.
_SPLIT = "libopapi_*.so"
# libnnopbase's own order. `legacy` has older versions of the others' ops, so it follows any that are new.
_SPLIT_FIRST = [f"libopapi_{part}.so" for part in ("math", "nn", "cv", "transformer", "oam")]
_SPLIT_LAST = "libopapi_legacy.so"
_SINGLE = "libopapi.so"
_BEHIND_SINGLE = [
    f"libaclnn_{part}.so" for part in ("ops_infer", "ops_train", "math", "sparse", "fft", "rand")
]


@dataclass(frozen=True)
class Operators:
    built_in: tuple[Path, ...]  # libraries, in search order
    vendors: tuple[Path, ...]  # folders, in search order
    notes: tuple[str, ...]


def listed_vendors(variable: str) -> list[Path]:
    return [Path(each).absolute() for each in os.environ.get(variable, "").split(":") if each]


def configured_vendors(opp: Path) -> list[Path]:
    names = (read_setting(opp / "vendors/config.ini", "load_priority") or "").split(",")
    return [opp / "vendors" / name.strip() for name in names if name.strip()]


def choose_operators(folder: Path, vendors: Sequence[Path]) -> Operators:
    """Of two families the split one is taken, unless the first vendor that links to one needs the other."""
    families = {
        _SPLIT: sorted((path for path in folder.glob(_SPLIT) if path.is_file()), key=_search_order),
        _SINGLE: [folder / name for name in (_SINGLE, *_BEHIND_SINGLE) if (folder / name).is_file()],
    }
    problems = {vendor: problem for vendor in vendors if (problem := _vendor_problem(vendor))}
    family = _SPLIT if families[_SPLIT] else _SINGLE
    if all(families.values()):
        links = {vendor: _linked_family(vendor) for vendor in vendors if vendor not in problems}
        family = next(filter(None, links.values()), family)
        problems |= {
            vendor: f"{vendor} links to {linked}, which cannot share a process with {family}. "
            "Rebuild it, or put it first in ASCEND_CUSTOM_OPP_PATH."
            for vendor, linked in links.items()
            if linked not in (None, family)
        }
    usable = tuple(vendor for vendor in vendors if vendor not in problems)
    return Operators(tuple(families[family]), usable, tuple(problems.values()))


def _search_order(library: Path) -> tuple[bool, int, str]:
    name = library.name
    return name == _SPLIT_LAST, [*_SPLIT_FIRST, name].index(name), name


def _linked_family(vendor: Path) -> str | None:
    needed = needed_libraries(vendor / VENDOR_LIBRARY)
    return next((family for family in (_SINGLE, _SPLIT) for name in needed if fnmatch(name, family)), None)


def _vendor_problem(vendor: Path) -> str | None:
    library = vendor / VENDOR_LIBRARY
    try:
        owner = library.stat().st_uid
    except PermissionError:
        return f"You have no permission to read {library}. Install your own copy of that vendor package."
    except OSError:
        return f"{vendor} has no {VENDOR_LIBRARY}. Install that vendor package, or stop listing it."
    if owner not in (0, os.geteuid()):  # torch_npu passes over these too
        return f"{library} belongs to another user. Install your own copy of that vendor package."
    return None
