"""aclnn's handles: what each should hold, and their creation and destruction."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any

from runner.backends.acl import api as acl_api
from runner.backends.acl.aclnn import Aclnn
from runner.backends.acl.api import ffi
from runner.backends.library import delete_array
from runner.cases.tensors import Tensor
from runner.dtypes import DType
from runner.errors import CaseError
from runner.tensors import layout


class Descriptor(ABC):
    kind: str

    @abstractmethod
    def _create(self, aclnn: Aclnn) -> Any: ...

    def create(self, aclnn: Aclnn, owner: ExitStack) -> Any:
        """A new handle, which dies with `owner`."""
        handle = self._create(aclnn)
        if not handle:
            raise CaseError("descriptor", f"Creating an {self.kind} failed. {aclnn.take_error_text()}")
        destroy = self.kind.replace("acl", "aclDestroy")
        owner.callback(lambda: aclnn.check("cleanup", destroy, getattr(aclnn.meta, destroy)(handle)))
        return handle


@dataclass
class View(Descriptor):
    tensor: Tensor
    storage: int  # the address of its owner
    kind = "aclTensor"

    def _create(self, aclnn: Aclnn) -> Any:
        tensor, meta = self.tensor, aclnn.meta
        stored = layout.storage_shape(tensor.shape, tensor.dtype, tensor.format)
        if tensor.format != "nz" and (tensor.strides is not None or tensor.offset):
            stored = (tensor.owner.storage_bytes * 8 // tensor.dtype.bits,)
        return meta.aclCreateTensor(
            tensor.shape,
            len(tensor.shape),
            acl_api.dtype_codes("aclDataType")[tensor.dtype.name],
            tensor.strides or layout.contiguous_strides(tensor.shape),
            tensor.offset,
            getattr(meta, acl_api.FORMATS[tensor.format]),
            stored,
            len(stored),
            ffi.cast("void*", self.storage),
        )


@dataclass
class Scalar(Descriptor):
    content: bytes
    dtype: DType
    kind = "aclScalar"

    def _create(self, aclnn: Aclnn) -> Any:
        code = acl_api.dtype_codes("aclDataType")[self.dtype.name]
        return aclnn.meta.aclCreateScalar(ffi.new("char[]", self.content), code)


@dataclass
class Array(Descriptor):
    kind: str
    values: list[Any]

    def _create(self, aclnn: Aclnn) -> Any:
        return getattr(aclnn.meta, self.kind.replace("acl", "aclCreate"))(self.values, len(self.values))


@dataclass
class Members(Descriptor):
    kind: str
    members: Sequence[Descriptor]

    def _create(self, aclnn: Aclnn) -> Any:
        with ExitStack() as loose:
            handles = [member.create(aclnn, loose) for member in self.members]
            handle = getattr(aclnn.meta, self.kind.replace("acl", "aclCreate"))(handles, len(handles))
            if handle:
                loose.pop_all()  # a list destroys its members
            return handle


def create_all(arguments: Sequence[Any], aclnn: Aclnn, owner: ExitStack) -> list[Any]:
    return [each.create(aclnn, owner) if isinstance(each, Descriptor) else each for each in arguments]


def confirm_nz_layout(view: View, aclnn: Aclnn) -> None:
    """Asks the backend how it stores the tensor as NZ, before an op writes to memory of our size."""
    name = "aclnnNpuFormatCastCalculateSizeAndFormat"
    query = aclnn.find_function(name)
    if query is None:
        return
    tensor = view.tensor
    shape, rank, actual = ffi.new("int64_t**"), ffi.new("uint64_t*"), ffi.new("int*")
    code = acl_api.dtype_codes("aclDataType")[tensor.dtype.name]
    with ExitStack() as owner:
        plain = View(replace(tensor, format="nd"), view.storage).create(aclnn, owner)
        nz = aclnn.meta.ACL_FORMAT_FRACTAL_NZ
        # As additionalDtype, CANN 8.5 and 9.0 take only -1 on A2 and A3, and only a dtype on the 950.
        if query(plain, nz, -1, shape, rank, actual):
            aclnn.take_error_text()
            aclnn.accept("size_query", name, query(plain, nz, code, shape, rank, actual))
    theirs = tuple(ffi.unpack(shape[0], rank[0]))
    delete_array(shape[0])
    ours = layout.storage_shape(tensor.shape, tensor.dtype, "nz")
    if theirs != ours:
        raise CaseError(
            "size_query",
            f"This backend stores {tensor!r} as {list(theirs)} in format {actual[0]}, but `format: nz` means "
            f"{list(ours)}. Describe that storage as an nd tensor instead.",
        )
