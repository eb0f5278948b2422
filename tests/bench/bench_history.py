"""How long `load` and `history` take over 500 sweeps, each a copy of a real one with other times."""

import resource
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import runner
from tests.bench.harness import RUNNER, Table, run_process, scratch_project

SWEEPS, RUNS, BAR_S = 500, 5, 2.0
PEER = "import glob, pandas as pd; pd.concat(map(pd.read_parquet, glob.glob('tree/*/*/results.parquet')))"


def write_tree(root):
    """The kernel gets 20% slower at the 300th commit."""
    frame = runner.run(
        "op=vec_add",
        "impls=[cpu,aclnn]",
        "grid.n=[1024,4096,16384,65536]",
        "timing.repeat=50",
        quiet=True,
    )
    assert frame.passed.all()
    table = pq.read_table(f"{frame.attrs['folder']}/results.parquet")
    rng = np.random.default_rng(0)
    for number in range(SWEEPS):
        name = f"20260101-{number:06}-abcdef"
        times = (
            table["time_us"].to_numpy() * rng.lognormal(0, 0.02, len(table)) * (1.2 if number >= 300 else 1)
        )
        own = table
        for column, values in {
            "sweep_id": [name] * len(table),
            "commit": [rng.bytes(20).hex()] * len(table),
            "dirty": [False] * len(table),
            "started_at": [(1_767_225_600 + 3600 * number) * 10**6] * len(table),
            "time_us": times,
        }.items():
            field = table.schema.field(column)
            own = own.set_column(table.column_names.index(column), field, pa.array(values, field.type))
        (root / "vec_add" / name).mkdir(parents=True)
        pq.write_table(own, root / "vec_add" / name / "results.parquet", write_page_checksum=True)
    return len(table)


def timed(*command):
    """Wall and CPU seconds."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    seconds = run_process(*command).seconds
    return seconds, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main():
    commands = {
        "`history`": (*RUNNER, "history", "tree"),
        "`history --output history.html`": (*RUNNER, "history", "tree", "--output", "history.html"),
        "`runner.load`": (sys.executable, "-c", "import runner; runner.load('tree')"),
        "Peer: `pandas.read_parquet` of each, and `concat`": (sys.executable, "-c", PEER),
    }
    with scratch_project() as folder:
        cases = write_tree(folder / "tree")
        caption = (
            f"{SWEEPS} sweeps of {cases} cases; a whole process, best of {RUNS}. The bar is {BAR_S:g} s."
        )
        table = Table(caption, "Command", "Seconds", "CPU seconds")
        for name, command in commands.items():
            wall, cpu = np.min([timed(*command) for _ in range(RUNS)], axis=0)
            table.row(
                name, f"{wall:.2f}", f"{cpu:.2f}", met=None if name.startswith("Peer") else wall <= BAR_S
            )
    return int(table.missed)


if __name__ == "__main__":
    sys.exit(main())
