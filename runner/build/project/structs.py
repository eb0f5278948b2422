"""Writes the plain structs by which a kernel reads what op_host declares with BEGIN_TILING_DATA_DEF."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from runner.cases.operator_def import Definitions


def registered_structs(definitions: Definitions, operator: str) -> dict[int | None, str]:
    """By tiling key; None for the default."""
    found = {
        re.fullmatch(rf"{operator}(?:_(\d+))?", name): each for name, each in definitions.classes.items()
    }
    return {int(name[1]) if name[1] else None: struct for name, struct in found.items() if name}


def struct_source(definitions: Definitions, operator: str) -> str:
    """The structs of AscendC's own library, such as TCubeTiling, are in the kernel's headers."""
    fields: dict[str, dict[str, Any]] = defaultdict(dict)
    for each in sorted(definitions.fields, key=lambda each: each["place"]):
        if "ascendc/include/" not in each["file"]:
            fields[each["owner"]].setdefault(each["name"], each)
    written: set[str] = set()

    def lines(struct: str) -> Iterator[str]:
        written.add(struct)
        members = []
        for each in fields[struct].values():
            kind = each["type"].rpartition("::")[2].strip()
            if kind in fields and kind not in written:
                yield from lines(kind)
            size = f"[{each['count']}]" * bool(each["count"])
            members.append(f"{'alignas(8) ' * each['is_struct']}{kind} {each['name']}{size};")
        yield f"struct alignas(8) {struct} {{ {' '.join(members)} }};\n"

    wanted = registered_structs(definitions, operator).values()
    return "".join(line for struct in wanted if struct not in written for line in lines(struct))
