"""The text of a golden that calls a torch function, or the function that came with the file."""

from __future__ import annotations

import re
from collections.abc import Sequence

from runner.cases.sources.imported.binding import BoundCase
from runner.cases.sources.imported.case import OwnGolden
from runner.cases.sources.imported.signature import Signature, Slot

_TORCH = '''\
"""The golden of the imported cases. Float inputs arrive widened, as `check.golden` says."""

import {module}
{more}

def golden({names}):
    return {function}({arguments})
'''
_MSOPST = '''\
"""The golden of the imported cases. Float inputs arrive widened, as `check.golden` says."""

import runpy

reference = runpy.run_path({path!r})[{function!r}]


def described(array):
    if array is None:
        return None
    return {{"value": array, "shape": array.shape, "dtype": array.dtype.name, "format": "ND"}}


def golden({names}):
    return tuple(reference({arguments}))
'''


def _inputs(signature: Signature) -> list[Slot]:
    return [slot for slot in signature.slots if slot.kind != "output"]


def function_of(name: str | None) -> str | None:
    """A module, such as torch.nn.LeakyReLU, stands for its function."""
    module = re.fullmatch(r"torch\.nn\.([A-Z]\w*)", name or "")
    if module is None:
        return name
    return "torch.nn.functional." + re.sub("(?<=[a-z0-9])(?=[A-Z](?!U))", "_", module[1]).lower()


def torch_goldens(first: BoundCase, signature: Signature) -> list[str]:
    """The files do not say which arguments go by name, so this is each likely way, the likeliest first."""
    own, function = first.case.golden, function_of(first.case.torch_function) or ""
    if own is None and not re.fullmatch(r"torch(\.[A-Za-z]\w*)+", function, re.ASCII):
        return []
    slots = _inputs(signature)
    names = [first.arguments[slot.name].name or slot.given_as for slot in slots]
    by_name = [bool(name and name.isascii() and name.isidentifier()) for name in names]
    attributes_by_name = [named and slot.kind != "tensor" for named, slot in zip(by_name, slots, strict=True)]
    texts = []
    for keywords in (by_name, attributes_by_name, [False] * len(slots)):
        passed = [f"torch_dtype({slot.name})" if slot.kind == "dtype" else slot.name for slot in slots]
        arguments = [
            *(value for value, named in zip(passed, keywords, strict=True) if not named),
            *(f"{name}={value}" for name, value, named in zip(names, passed, keywords, strict=True) if named),
        ]
        more = "\nfrom runner.tensors.torch_tensors import torch_dtype\n" * any(
            "(" in each for each in passed
        )
        if own:
            more += f"\nreference = runpy.run_path({str(own.path.absolute())!r})[{own.function!r}]\n"
        texts.append(
            _TORCH.format(
                module="runpy" if own else "torch",
                more=more,
                names=", ".join(slot.name for slot in slots),
                function="reference" if own else function,
                arguments=", ".join(arguments),
            )
        )
    return list(dict.fromkeys(texts))


def msopst_golden(own: OwnGolden, signature: Signature) -> str:
    """It takes a mapping for each input and output, and then the attributes."""
    slots: Sequence[Slot] = _inputs(signature)
    arguments = [
        *(f"described({slot.name})" for slot in slots if slot.kind == "tensor"),
        *("{}" for _ in signature.outputs),
        *(slot.name for slot in slots if slot.kind != "tensor"),
    ]
    return _MSOPST.format(
        path=str(own.path.absolute()),
        function=own.function,
        names=", ".join(slot.name for slot in slots),
        arguments=", ".join(arguments),
    )
