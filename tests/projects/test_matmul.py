"""A project that uses the Matmul class, and its tiler in op_host."""

import json
from pathlib import Path

OP = {
    "dtypes": ["fp16"],
    "params": {"has_workspace": True},
    "inputs": {"a": {"shape": [150, 70]}, "b": {"shape": [70, 300]}},
    "outputs": {"c": {"shape": [150, 300]}},
    "golden": "golden.py:product",
    "impls": {"custom": {"project": str(Path(__file__).with_name("product"))}},
}


def test_matmul_needs_the_tiling_to_ask_for_the_systems_workspace(project, sweep):
    project.write("golden.py", "def product(a, b):\n    return a @ b\n")
    project.write("conf/op/product.yaml", json.dumps(OP))
    right, wrong = sweep("op=product", "timing.timer=none", "grid.has_workspace=[true,false]").itertuples()
    assert right.status == "pass", right.message
    assert (wrong.status, wrong.hazard) == ("fail", "global_bounds")
    assert "product.cpp:11: REGIST_MATMUL_OBJ has a system workspace of 0 bytes" in wrong.message
