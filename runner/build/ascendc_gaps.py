"""Tells from a compile error what the chip, or else the model, lacks."""

from __future__ import annotations

import re

from runner.build.ascendc_rewrite import FOR_950

_HEADERS_OF_950 = re.compile(r"simt_api/|reg_compute|micro_api/|tensor_api/")
_CLASS_HEADERS = re.compile(r"conv[23]d\w*\.h'?:? (?:No such file|file not found)")
# CANN's, so they are gaps of the model even where the source leaves the namespace out.
_LACKING_NAMES = re.compile(
    r"(?:Layer|Rms|Deep|Batch|Group)Norm\w*|Normalize|Welford\w+|Ascend(?:Anti|De)?[Qq]uant|TopK\w*|CumSum\w*"
    r"|LogSoftMax|Softmax(?:Flash|Grad)\w*|DropOut|ReGlu|FasterGelu\w*|UnPad|TransData|ConfusionTranspose"
    r"|SelectWithBytesMask|(?:AddRelu|SubRelu|Mul)Cast|BilinearInterpolation"
    r"|GroupBarrier|Hccl|Lgamma|Digamma|EXTERN_IMPL_BUFPOOL"
    r"|vconv_\w+|vgatherb|vcopy|vmla|vaxpy|vsh[lr]|vtranspose|vbitsort|vmrgsort4|dcci"
    r"|Conv[23]D\w*|\w+WithSparse|LoadData(?:Unzip|3DParamsV1)|LoadImageToLocal|Nz2NdParams\w*"
)
_MISSING_NAME = re.compile(
    r"[‘'](?P<a>\w+)[’'] (?:is not a member of|in namespace) [‘']AscendC"
    r"|[‘']AscendC::(?P<b>\w+)[’'] has not been declared"
    r"|no (?:member|type|template) named '(?P<c>\w+)' in namespace 'AscendC"
    r"|no arguments to [‘'](?P<bare3>\w+)[’'] that depend"
    r"|[‘'](?P<bare>\w+)[’'] (?:was not declared|does not name a type|has not been declared)"
    r"|(?:undeclared identifier|unknown type name|no template named) '(?P<bare2>\w+)'"
)
_MIXED_CHOICE = re.compile(
    r"(?:operands to .\?:. have different|conditional expression is ambiguous).*\b(half|bfloat16_t)\b"
)
_BRACES_IN_LAUNCH = re.compile(r"ascendc::launcher.*brace-enclosed")
_PLACE = r"^(?P<file>[^\s:][^:\n]*):(?P<line>\d+):(?:\d+:)?"
_ERROR = re.compile(rf"{_PLACE} (?:fatal )?error: (?P<text>.*)$", re.MULTILINE)
_ASKED_FROM = re.compile(rf"{_PLACE}\s+(?:required from|note: in instantiation of)", re.MULTILINE)
_GAP = re.compile(r'the (910B|model) lacks this: ([^"\n]*)')


def explain(messages: str) -> str | None:
    """The first error at the user's own line, if it is a gap of the chip or of the model; else None."""
    error = _ERROR.search(messages)
    if error is None:
        return None
    place, text = f"{error['file']}:{error['line']}", error["text"]
    if gap := _GAP.search(text):
        askers = [found for found in _ASKED_FROM.finditer(messages) if not _is_ours(found["file"])]
        if _is_ours(error["file"]) and askers:
            place = f"{askers[0]['file']}:{askers[0]['line']}"
        if gap[1] == "910B":
            return f"{place}: the Ascend 910B lacks this: {gap[2]}."
        return f"{place}: the model lacks this: {gap[2]}. It may still run on an NPU."
    if _HEADERS_OF_950.search(text):
        return f"{place}: {FOR_950.format('This header')}"
    if _CLASS_HEADERS.search(text):
        return f"{place}: the model lacks this: the library class of this header. It may still run on an NPU."
    if _BRACES_IN_LAUNCH.search(text):
        return (
            f"{place}: the model lacks this: a bare {{...}} in a launch. Name its type, as in Tiling{{...}}."
        )
    if text.startswith("redefinition of") and "(" in messages[error.start() :].partition("note:")[0]:
        return f"{error[0]}\nIf one is for the host and one is __aicore__, the model lacks this. Rename one."
    if mixed := _MIXED_CHOICE.search(text):
        return f"{place}: the model lacks this: ?: between {mixed[1]} and another type. Cast one side."
    if missing := _MISSING_NAME.search(text):
        name = missing[missing.lastgroup or 0]
        if name.startswith(("GET_TILING_DATA", "TILING_KEY_IS")):
            return f"{place}: only an operator project's build supplies {name}. Name its folder in `project`."
        if name == "ASCENDC_TILING_STRUCT":
            return (
                f"{place}: GET_TILING_DATA has no struct. Name one with REGISTER_TILING_DEFAULT, "
                "or with REGISTER_TILING_DATA_CLASS in op_host."
            )
        if _LACKING_NAMES.fullmatch(name):
            return f"{place}: the model lacks this: {name}. It may still run on an NPU."
        if missing.lastgroup in ("a", "b", "c"):
            return (
                f"{place}: the model lacks this: AscendC::{name}. If it is spelt right, it may run on an NPU."
            )
        if name.startswith("DTYPE_"):
            return (
                f"{place}: {name} is not defined. Give it in the impl's `defines`, as in {{{name}: dtype}}."
            )
        if name[0].isupper() and not name.isupper():  # like CANN's, after `using namespace AscendC`
            return f"{error[0]}\nIf {name} is CANN's and spelt right, the model lacks it."
    return None


def _is_ours(file: str) -> bool:
    return "ascendc/include/" in file
