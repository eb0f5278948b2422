"""The expression language: a Python subset with bounded work, run by simpleeval."""

from __future__ import annotations

import ast
import itertools
import math
import operator
import threading
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import Any

import simpleeval

from runner.config.model import unbalanced
from runner.dtypes import find_dtype, parse_dtype, promote
from runner.errors import nearest

# Far beyond any shape or size, yet small enough that the worst expression ends in well under a second.
MAX_INTEGER_BITS = 256
MAX_LENGTH = 10_000
MAX_STEPS = 200_000

DEVICE_FIELDS = ("name", "count", "cube_cores", "vector_cores", "ub_bytes", "sync_addr")
_CONSTANTS = {"true": True, "false": False, "null": None, "inf": math.inf, "nan": math.nan}
_SYNTAX = (
    *(ast.Constant, ast.Name, ast.Load, ast.Store, ast.List, ast.Tuple, ast.Dict, ast.Starred),
    *(ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.Subscript, ast.Slice),
    *(ast.Call, ast.Attribute, ast.ListComp, ast.GeneratorExp, ast.comprehension),
    *(ast.operator, ast.unaryop, ast.boolop, ast.cmpop),
)


class NotYetKnownError(Exception):
    """The expression needs a name that only the device or `setup` can give."""


@dataclass(frozen=True)
class Scope:
    """The names that an expression sees. An incomplete scope may gain more before the launch."""

    names: Mapping[str, Any]
    complete: bool = True

    def plus(self, names: Mapping[str, Any], complete: bool = True) -> Scope:
        return Scope({**self.names, **names}, self.complete and complete)

    def __getitem__(self, name: str) -> Any:
        if name in self.names:
            value = self.names[name]
            return value.tolist() if hasattr(value, "__array__") else value
        if name in _CONSTANTS:
            return _CONSTANTS[name]
        if dtype := find_dtype(name):
            return dtype.name
        if not self.complete:
            raise NotYetKnownError(name)
        raise ValueError(f"'{name}' is not a known name. {nearest(name, self.names)}")

    def evaluate(self, expression: Any) -> Any:
        """Evaluates text, and the text inside lists and mappings. Raises ValueError with the cause."""
        if isinstance(expression, str):
            return self[expression] if expression in self.names else _evaluate_text(expression, self)
        if isinstance(expression, list | tuple):
            return [self.evaluate(item) for item in expression]
        if isinstance(expression, Mapping):
            return {key: self.evaluate(item) for key, item in expression.items()}
        return expression


def whole_number(value: Any, minimum: int | None = 0) -> int:
    """An int, or a float such as `n / 2` that holds one."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise ValueError(f"{value!r} is not a whole number. Use // or cdiv(a, b) to divide.")
    if minimum is not None and value < minimum:
        raise ValueError(f"{value} is too small. It must be {minimum} or more.")
    return operator.index(value)


def number(value: Any) -> int | float:
    if not isinstance(value, int | float):
        raise ValueError(f"{value!r} is not a number. Give a number or an expression for one.")
    return value


def truth(value: Any) -> bool:
    if isinstance(value, Mapping | str):
        raise ValueError(f"{value!r} is not a condition. Write a comparison, such as dtype == fp16.")
    return bool(value)


def _evaluate_text(text: str, scope: Scope) -> Any:
    if len(text) > MAX_LENGTH:
        raise ValueError(f"an expression has at most {MAX_LENGTH:,} characters. Split it up with `let`.")
    try:
        return _evaluators.own.run(text, scope)
    except (simpleeval.InvalidExpression, ArithmeticError, LookupError, TypeError, RecursionError) as error:
        raise ValueError(f"cannot evaluate '{text}': {error}. Correct the expression.") from None


@lru_cache(maxsize=4096)
def _parse(text: str) -> ast.expr:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        if unbalanced(text):
            raise ValueError(
                f"'{text}' has unbalanced brackets. YAML splits [a, b] at every comma, so quote this "
                'expression: ["min(n, 20)", stream].'
            ) from None
        raise ValueError(f"'{text}' is not an expression. A string literal is written \"'text'\".") from None
    for node in ast.walk(tree):
        _check_syntax(node, text)
    return tree


def _check_syntax(node: ast.AST, text: str) -> None:
    if isinstance(node, ast.Set) and len(node.elts) == 1:
        raise ValueError(f"'{text}' is an expression, where a name needs no braces. Remove them.")
    if not isinstance(node, _SYNTAX):
        raise ValueError(f"'{text}' uses {type(node).__name__}, which expressions lack. Use `setup` for it.")
    if isinstance(node, ast.Constant) and not isinstance(node.value, int | float | str | bytes | None):
        raise ValueError(f"'{text}' holds {ast.unparse(node)}, which is no real number or text. Replace it.")
    if isinstance(node, ast.comprehension):
        _check_targets(node.target, text)
    if isinstance(node, ast.Call) and ast.unparse(node.func) not in _FUNCTIONS:
        name = ast.unparse(node.func)
        raise ValueError(f"'{name}' is not a function. {nearest(name, _FUNCTIONS)}")
    if isinstance(node, ast.Attribute):
        valid = [f"device.{name}" for name in DEVICE_FIELDS]
        if ast.unparse(node) not in valid:
            raise ValueError(
                f"'{ast.unparse(node)}' is not a known name. {nearest(ast.unparse(node), valid)}"
            )


def _check_targets(target: ast.AST, text: str) -> None:
    """Only the real `device` may have its attributes read."""
    if isinstance(target, ast.Tuple):
        for each in target.elts:
            _check_targets(each, text)
    elif not isinstance(target, ast.Name) or target.id == "device":
        raise ValueError(f"'{text}' cannot loop with '{ast.unparse(target)}'. Use a plain name, such as i.")


def _bounded(value: Any) -> Any:
    if isinstance(value, int) and value.bit_length() > MAX_INTEGER_BITS:
        raise OverflowError(f"a value passes {MAX_INTEGER_BITS} bits")
    return value


def _power(base: Any, exponent: Any) -> Any:
    if isinstance(base, int) and isinstance(exponent, int) and abs(base) > 1 and exponent > MAX_INTEGER_BITS:
        raise OverflowError(f"a value passes {MAX_INTEGER_BITS} bits")
    if isinstance(power := base**exponent, complex):
        raise ArithmeticError("a negative number has no real root")
    return power


def _remainder(left: Any, right: Any) -> Any:
    if isinstance(left, str | bytes):
        raise TypeError("% works on numbers only")
    return left % right


def _product(values: Iterable[Any]) -> Any:
    product: int | float = 1
    for value in values:
        product = _bounded(product * number(value))
    return product


def _range(*limits: int) -> list[int]:
    if range(*limits)[MAX_LENGTH:]:
        raise OverflowError(f"a range passes {MAX_LENGTH:,} items")
    return list(range(*limits))


def _nbytes(value: Any) -> int:
    """The size of a tensor, of a list of tensors or of one element of a dtype. An absent tensor has none."""
    if isinstance(value, list):
        return sum(map(_nbytes, value))
    if dtype := find_dtype(value):
        return dtype.nbytes(1)
    if value is not None and not hasattr(value, "nbytes"):
        raise TypeError("nbytes takes a tensor or a dtype")
    return 0 if value is None else int(value.nbytes)


def _broadcast_shapes(*shapes: list[int]) -> list[int]:
    axes = [set(sizes) - {1} for sizes in itertools.zip_longest(*map(reversed, shapes), fillvalue=1)]
    if any(len(sizes) > 1 for sizes in axes):
        raise ArithmeticError(f"{' and '.join(map(str, shapes))} do not broadcast")
    return [max(sizes, default=1) for sizes in reversed(axes)]


def _promote_types(*dtypes: str | list[str]) -> str:
    names = [name for each in dtypes for name in (each if isinstance(each, list) else [each])]
    return reduce(promote, map(parse_dtype, names)).name


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "len": len,
    "sum": lambda values: sum(map(number, values)),
    "prod": _product,
    "min": min,
    "max": max,
    "abs": abs,
    "int": int,
    "float": float,
    "cdiv": lambda dividend, divisor: -(-dividend // divisor),
    "range": _range,
    "nbytes": _nbytes,
    "broadcast_shapes": _broadcast_shapes,
    "promote_types": _promote_types,
}
_OPERATORS = {**simpleeval.DEFAULT_OPERATORS, ast.Pow: _power, ast.Mod: _remainder}


class _Evaluator(simpleeval.EvalWithCompoundTypes):  # type: ignore[misc]
    """Charges every node, and every item that a node yields, to one budget."""

    def __init__(self) -> None:
        super().__init__(_OPERATORS, dict(_FUNCTIONS))

    def run(self, text: str, scope: Scope) -> Any:
        self.names, self._steps = scope, 0
        return self.eval(text, previously_parsed=_parse(text))

    def _eval(self, node: ast.AST) -> Any:
        if type(node) not in self.nodes:
            raise TypeError(f"{type(node).__name__} is not allowed there")
        value = self.nodes[type(node)](node)
        self._charge(value)
        return value

    def _eval_subscript(self, node: ast.Subscript) -> Any:
        """Indexing a name costs the item, not the whole list."""
        is_name = isinstance(node.value, ast.Name)
        container = self.nodes[ast.Name](node.value) if is_name else self._eval(node.value)
        return container[self._eval(node.slice)]

    def _charge(self, value: Any) -> None:
        self._steps += 1 + (len(value) if isinstance(value, str | bytes) else 0)
        if self._steps > MAX_STEPS:
            raise OverflowError(f"it takes over {MAX_STEPS:,} steps")
        if isinstance(_bounded(value), list | tuple | dict):
            for item in value.values() if isinstance(value, dict) else value:
                self._charge(item)


class _Evaluators(threading.local):
    """One for each thread: making an evaluator takes longer than most expressions do."""

    def __init__(self) -> None:
        self.own = _Evaluator()


_evaluators = _Evaluators()
