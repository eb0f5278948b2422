"""Reads the Python literals in a table's cells. No cell is ever evaluated."""

from __future__ import annotations

import ast
import math
import warnings
from functools import lru_cache
from typing import Any

from runner.cases.sources.imported.case import NotConvertedError
from runner.errors import shown

_WORDS = {"inf": math.inf, "nan": math.nan, "true": True, "false": False, "null": None, "none": None}
_MAX_LENGTH = 1 << 20


class _SpecialValues(ast.NodeTransformer):
    """`inf`, `nan` and `float('inf')`, which are not literals to Python."""

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Constant(_WORDS[node.id.lower()]) if node.id.lower() in _WORDS else node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if isinstance(node.func, ast.Name) and node.func.id == "float" and len(node.args) == 1:
            return ast.Constant(float(ast.literal_eval(self.visit(node.args[0]))))
        return node


@lru_cache(maxsize=4096)
def literal(column: str, cell: str) -> Any:
    """None for an empty cell."""
    if not cell.strip():
        return None
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(cell[:_MAX_LENGTH].strip(), mode="eval")
        try:
            return ast.literal_eval(tree)
        except ValueError:
            return ast.literal_eval(_SpecialValues().visit(tree))
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        raise NotConvertedError(f"{column} holds {shown(cell)}, which is not a literal") from None
