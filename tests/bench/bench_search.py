"""How many planted AscendC bugs `sample` finds, how small `shrink` gets them, and how fast `import` is."""

import contextlib
import ctypes
import io
import json
import math
import random
import sys

from runner import api
from runner.cli.main import main as command
from runner.results.store import read_rows
from runner.search.shrink import has_failed, reason_of
from runner.search.smallest import size_of
from tests.bench.harness import HERE, RUNNER, Table, run_process, scratch_project

CASES, TRIES, IMPORTED = 100, 200, 10_000
VECTOR = {"n": {"min": 1, "max": 100_000}, "blocks": {"min": 1, "max": 40}}
MATRIX = {"rows": {"min": 1, "max": 200}, "cols": {"min": 1, "max": 3000}, "blocks": {"min": 1, "max": 40}}
SPANS = {bug: VECTOR if bug <= 16 else MATRIX for bug in range(1, 21)}


def write_op(folder, bug, spans):
    sizes = [name for name in spans if name != "blocks"]
    op = {
        "dtypes": ["fp16"],
        "params": dict.fromkeys(sizes, 64),
        "inputs": {"x": {"shape": sizes}},
        "outputs": {"y": {"shape": sizes}},
        "golden": "twice.py:golden",
        "impls": {
            "custom": {
                "params": {"blocks": 8},
                "source": str(HERE / "planted.asc"),
                "kernel": "twice",
                "blocks": "blocks",
                "args": ["x", "y", *[0, *sizes][-2:], bug],
            }
        },
    }
    (folder / "conf/op").mkdir(parents=True, exist_ok=True)
    (folder / "conf/op/planted.yaml").write_text(json.dumps(op))
    (folder / "twice.py").write_text("def golden(x):\n    return 2 * x\n")


def finds(overrides):
    frame = api.run("op=planted", "timing.timer=none", "fail_fast=true", overrides, quiet=True)
    assert set(frame.status) <= {"pass", "fail"}, frame.message.iloc[-1]
    return not frame.accepted.all()


def uniform_rows(spans, seed):
    rng = random.Random(seed)
    return [
        {name: rng.randint(span["min"], span["max"]) for name, span in spans.items()} for _ in range(CASES)
    ]


def points_up_to(spans, product):
    if not spans:
        yield {}
        return
    (name, span), *rest = spans.items()
    for value in range(1, min(span["max"], product) + 1):
        for others in points_up_to(dict(rest), product // value):
            yield {name: value, **others}


def is_true_smallest(bug, answer):
    """Launches every smaller case that is cut up wrongly, until one fails for the same reason."""
    cuts_rightly = ctypes.CDLL(answer.library).cuts_rightly
    cuts_rightly.argtypes, cuts_rightly.restype = [ctypes.c_int, *[ctypes.c_int64] * 3], ctypes.c_bool
    points = points_up_to(SPANS[bug], math.prod(answer.params.values()))
    suspects = [point for point in points if not cuts_rightly(bug, *[0, *point.values()][-3:])]
    assert answer.params in suspects
    with api.Runner(api.plan("op=planted", "timing.timer=none")) as runner:
        for point in sorted(suspects, key=size_of):
            (row,) = runner.evaluate([runner.case("custom", "fp16", point)])
            if has_failed(row.status) and reason_of(row) == reason_of(answer):
                return point == answer.params, point
    raise AssertionError("the answer does not fail again")


def planted_bugs(folder, bugs, seed):
    for spans in (VECTOR, MATRIX):
        write_op(folder, 0, spans)
        assert not finds({"sample": {"count": CASES, "params": spans}}), "the right kernel fails"
    print("| Bug | Uniform | sample | Shrunk to | Tries | True smallest |\n|---|---|---|---|---|---|")
    by_chance = sampled = smallest = 0
    for bug in bugs:
        write_op(folder, bug, SPANS[bug])
        lucky = finds({"shapes": uniform_rows(SPANS[bug], seed)})
        found = finds({"seed": seed, "sample": {"count": CASES, "params": SPANS[bug]}})
        cells = [bug, *("found" if each else "missed" for each in (lucky, found))]
        if found:
            with contextlib.redirect_stdout(io.StringIO()):
                assert command(["shrink", "--tries", str(TRIES)]) == 0
            rows = read_rows(folder / "outputs/latest")
            (answer,) = (row for row in rows if row.chosen)
            is_smallest, truth = is_true_smallest(bug, answer)
            smallest += is_smallest and len(rows) <= TRIES
            cells += [list(answer.params.values()), len(rows), list(truth.values())]
        by_chance, sampled = by_chance + lucky, sampled + found
        print(f"| {' | '.join(map(str, cells))} |", flush=True)
    return by_chance, sampled, smallest


def import_seconds(folder):
    """Also the time that Python needs to start and only to parse the same file."""
    rng, cases = random.Random(0), []
    for number in range(IMPORTED):
        shape = [rng.randint(1, 64) for _ in range(rng.randint(1, 6))]
        dtype, low = rng.choice(["fp32", "fp16", "bf16", "int32", "int8"]), rng.randint(-9, 0)
        tensor = {"type": "tensor", "dtype": dtype, "shape": shape, "range_values": [low, rng.randint(1, 9)]}
        alpha = {"name": "alpha", "type": "scalar", "dtype": dtype, "range_values": [-5, 5]}
        cases.append(
            {"id": number, "name": "torch.add", "aclnn_name": "Add", "inputs": [tensor, tensor, alpha]}
        )
    (folder / "atk.json").write_text(json.dumps(cases))
    ours = run_process(*RUNNER, "import", "atk.json", "--name", "many").seconds
    assert len(api.plan("experiment=many").cases) == IMPORTED
    return ours, run_process(sys.executable, "-c", "import json; json.load(open('atk.json'))").seconds


def main(seed="0", *bugs):
    with scratch_project() as folder:
        by_chance, sampled, smallest = planted_bugs(folder, list(map(int, bugs)) or SPANS, int(seed))
        ours, parsing = import_seconds(folder)
    table = Table("", "What", "Runner", "Peer")
    table.row("Bugs found in 100 cases, of 20", str(sampled), f"{by_chance}, uniformly", met=sampled >= 19)
    table.row("Shrunk to the true smallest in 200 tries", str(smallest), "", met=smallest >= 18)
    table.row("Importing 10,000 ATK cases", f"{ours:.1f} s", f"{parsing:.1f} s to parse", met=ours <= 10)
    return table.missed


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
