"""AscendC from YAML: bare kernels, and what the model's findings make of a row."""

import shutil
from pathlib import Path

import pytest

import runner
from runner import bundle
from runner.backends.acl.chips import MODEL_CHIPS
from runner.errors import ConfigError

SOURCE = Path(__file__).with_name("twice.asc")
BARE = {
    "params": {"fault": 0, "blocks": 0},
    "source": str(SOURCE),
    "kernel": "twice<{ctype}, 256>",
    "blocks": "blocks or device.vector_cores",
    "args": ["x", "y", {"n": "n", "fault": "fault"}],
}
NO_SYNC, RACE, WRITE_PAST, READ_PAST, PRINT, TRAP, HANG, TWO_STEPS = (
    f"params.fault={n}" for n in range(1, 9)
)


@pytest.fixture(autouse=True)
def cache():
    """These share the session's, since each compile takes a second."""


@pytest.fixture(autouse=True)
def _twice(op):
    op(custom=BARE)


def line_of(text):
    return next(at for at, line in enumerate(SOURCE.read_text().splitlines(), 1) if text in line)


def test_a_template_kernel_is_built_for_each_dtype_and_counted(run):
    rows = run("dtypes=[fp32,fp16,bf16]", "params.blocks=3", "timing.timer=wall", "timing.repeat=2")
    assert list(rows.status) == ["pass", "pass", "error"]
    assert f"twice.asc:{line_of('the product')}: the Ascend 910B lacks this" in rows.message[2]
    ran = rows[:2]
    assert list(ran.model) == ["Ascend910B3"] * 2 and ran.hazard.isna().all()
    assert list(ran.gm_read_bytes) == list(ran.gm_write_bytes) == [4000, 2000]
    assert list(ran.ub_peak_bytes) == [4096, 2048]
    assert list(ran.block_imbalance) == pytest.approx([488 / (1000 / 3)] * 2)


def test_a_missing_sync_fails_with_both_lines_and_spares_the_next_case(run):
    wrong, right = run("grid.fault=[1,0]").itertuples()
    assert (wrong.status, wrong.reason, wrong.hazard, right.status) == (
        "fail",
        "hazard",
        "pipe_order",
        "pass",
    )
    assert f"twice.asc:{line_of('the product')}: Muls reads xLocal" in wrong.message
    assert f"twice.asc:{line_of('the copy in')}" in wrong.message


@pytest.mark.parametrize(
    ("overrides", "hazard"),
    [
        ([RACE], "core_race"),
        ([WRITE_PAST], "global_bounds"),
        ([HANG], "deadlock"),
        ([TWO_STEPS, "model.auto_sync=false"], "pipe_order"),
        ([RACE, "check.golden=none", "check.allow=[pipe_order]"], "core_race"),
        ([RACE, "isolate=false"], "core_race"),
    ],
)
def test_a_hazard_is_a_failure_of_its_kind(run, overrides, hazard):
    row = run(*overrides).iloc[0]
    assert (row.status, row.reason, row.hazard) == ("fail", "hazard", hazard)


def test_the_compiler_orders_vector_calls_by_default(run):
    assert run(TWO_STEPS).status[0] == "pass"


@pytest.mark.parametrize(
    ("overrides", "warning"), [([RACE, "check.allow=core_race"], "hazard"), ([READ_PAST], "overread")]
)
def test_a_warning_passes_and_shows_its_line(cli, overrides, warning):
    ended = cli("op=k", "timing.timer=none", *overrides)
    row = runner.load("outputs").iloc[0]
    assert (ended.code, row.status, list(row.warnings)) == (0, "pass", [warning])
    assert "twice.asc:" in ended.out.partition("Warnings")[2]


def test_a_trap_fails_with_its_line_and_spares_the_next_case(run):
    rows = run("grid.fault=[6,0]")
    assert list(rows.status) == ["fail", "pass"]
    assert f"twice.asc:{line_of('Trap()')}: Trap stopped" in rows.message[0]


@pytest.mark.parametrize(("chip", "cores"), [("Ascend910B3", 40), ("ascend910b1", 48)])
def test_only_the_first_launch_prints_and_the_device_is_the_chip(cli, chip, cores):
    ended = cli("op=k", PRINT, f"chip={chip}", "timing={repeat: 2, rounds: 2, cache: hot}")
    assert [line.strip() for line in ended.out.splitlines() if "blocks: " in line] == [f"blocks: {cores}"]
    assert "predict nothing about an NPU" in " ".join(ended.out.split())
    cli("report")
    assert "predict nothing about an NPU" in Path("outputs/latest/report.html").read_text()


def test_the_model_takes_every_chip_and_agrees_on_its_cores(project, op, sweep):
    project.write(
        "cores.asc",
        '#include "kernel_operator.h"\n#include "ascendc_model.h"\n#include <cstring>\n'
        'extern "C" int agrees(const char* name, int cube, int vector, int ub) {\n'
        "  for (size_t i = 0; auto* c = ascendcChipAt(i); ++i) {\n"
        "    if (!strcmp(c->name, name))\n"
        "      return !(c->cubeCores == cube && c->vectorCores == vector && c->ubBytes == ub);\n"
        "  }\n  return 1;\n}\n",
    )
    args = ["name", "device.cube_cores", "device.vector_cores", "device.ub_bytes"]
    op(custom={"params": {"name": "${chip}"}, "source": "cores.asc", "call": "agrees", "args": args})
    rows = sweep("-m", "op=k", f"chip={','.join(MODEL_CHIPS)}", "timing.timer=none")
    assert list(rows.reason) == ["unwritten"] * len(MODEL_CHIPS)  # a disagreement is an error at the launch


def test_times_are_not_compared_across_models(run, cli):
    for chip in ("Ascend910B3", "Ascend910B1"):
        run(f"chip={chip}", "timing={timer: wall, repeat: 3, cache: hot}")
    for flags in ([], ["--force"]):
        ended = cli("compare", *flags)
        assert (ended.code, "B/A" in ended.out) == (0, False)
        assert "only their verdicts were compared" in " ".join(ended.out.split())


def test_arguments_bind_by_name_and_blocks_must_fit(project, op, run):
    project.write(
        "named.asc",
        '#include "kernel_operator.h"\nnamespace ops {\n'
        "__global__ __aicore__ void twice(GM_ADDR y, GM_ADDR x, int n) {\n"
        "  for (int i = 0; i < n; ++i) ((__gm__ float*)y)[i] = 2 * ((__gm__ float*)x)[i];\n}\n}\n",
    )
    op(custom={"source": "named.asc", "kernel": "twice", "blocks": 1})
    assert run().status[0] == "pass"
    for overrides, expected in (
        ("op.impls.custom.blocks=0", "blocks: 0 is too small"),
        ("op.impls.custom.args=[x]", "gives 1 arguments, but twice takes 3"),
    ):
        with pytest.raises(ConfigError, match=expected):
            run(overrides)
    row = run("op.impls.custom.kernel=twiec").iloc[0]
    assert (row.stage, "Did you mean 'twice'?" in row.message) == ("build", True)


@pytest.mark.parametrize(
    ("override", "expected"),
    [("chip=Ascend310P3", "cannot imitate"), ("check.allow=[core_rase]", "Did you mean 'core_race'")],
)
def test_wrong_settings_are_refused(run, override, expected):
    with pytest.raises(ConfigError, match=expected):
        run(override)


def test_a_library_built_for_the_model_is_watched_too(project, op, cli, run):
    launcher = 'extern "C" void go(int blocks, void* stream, float* x, float* y, Plan plan) {'
    project.write(
        "lib.asc",
        f'#include "{SOURCE}"\n{launcher} twice<float, 256><<<blocks, 0, stream>>>(x, y, plan); }}\n',
    )
    assert cli("build", "lib.asc", "--shared", "-o", "libk.so").code == 0
    args = ["device.vector_cores", "stream", *BARE["args"]]
    op(custom={"params": {"fault": 1}, "library": "libk.so", "header": "lib.asc", "call": "go", "args": args})
    assert run().hazard[0] == "pipe_order"
    assert run("params.fault=0", "params.n=256").block_imbalance[0] == 40


def test_a_bundled_library_is_used_only_while_its_source_is_unchanged(project, sweep, monkeypatch):
    shutil.copytree(bundle.kernel_sources(), project.path / "checkout/native/kernels")
    (project.path / "checkout/conf").symlink_to(bundle.conf_dir())
    monkeypatch.setattr(bundle, "_CHECKOUT", project.path / "checkout")
    command = ("op=vec_add", "impls=[custom,cpu]", "dtypes=[fp32]", "timing.timer=none")
    rows = sweep(*command)
    assert rows.library[0] == str(bundle.bundled_libraries("host") / "libvec_add_kernel.so")
    assert (rows.model[0], rows.model.isna()[1]) == ("Ascend910B3", True)
    header = bundle.kernel_sources() / "ascendc/tiles.h"
    header.write_text(header.read_text().replace("DataCopyPad(to, tile, run)", "DataCopy(to, tile, 8)"))
    assert list(sweep(*command).status) == ["fail", "pass"]


def test_a_missing_library_in_place_of_a_bundled_one_is_an_error(project, sweep):
    experiment = "defaults: [override /op: vec_add]\nop: {impls: {custom: {library: out/libmine.so}}}\n"
    project.write("conf/experiment/e.yaml", experiment)
    assert sweep("experiment=e", "impls=[custom]", "dtypes=[fp32]").stage[0] == "library"


MIXED = """\
#include "kernel_operator.h"  // 中文
struct __attribute__((packed)) Size { char unused; int n; };
__global__ __aicore__ void k(__gm__ float* x, __gm__ float* y, half a, bfloat16_t b, Size size) {
  for (int i = 0; i < size.n; ++i) y[i] = float(a) * AscendC::ToFloat(b) * x[i];
}
"""


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (MIXED.replace("\n", "\r\n").encode("gbk"), None),
        (MIXED.encode("utf-16"), "k.cpp is UTF-16"),
        (MIXED.replace("Size size)", "Size size").encode(), "k.cpp:3:"),
    ],
    ids=["gbk", "utf-16", "syntax"],
)
def test_halves_and_packed_structs_reach_a_kernel_or_the_cause_is_named(project, op, run, content, expected):
    (project.path / "k.cpp").write_bytes(content)
    args = ["x", "y", 4, 0.5, {"unused": 0, "n": "n"}]
    op(custom={"source": "k.cpp", "kernel": "k", "blocks": 1, "args": args})
    row = run().iloc[0]
    assert row.passed if expected is None else expected in row.message


JUNK = """\
#include "kernel_operator.h"
using namespace AscendC;
__global__ __aicore__ void k(__gm__ float* x, __gm__ float* result, __gm__ float* junk, int n) {
  for (int i = 0; i < n; ++i) result[i] = 2 * x[i];
  GlobalTensor<float> target;
  target.SetGlobalBuffer(junk);
  TPipe pipe;
  TBuf<TPosition::VECCALC> fresh;
  pipe.InitBuffer(fresh, 32);
  DataCopy(target, fresh.Get<float>(), 8);
}
"""


@pytest.mark.parametrize(
    ("overrides", "hazard"),
    [([], "uninitialised"), (["op.impls.custom.args=[x,y,spare,n]"], None)],
)
def test_junk_may_stay_in_a_workspace_but_not_in_an_output(project, op, run, overrides, hazard):
    project.write("junk.asc", JUNK)
    impl = {"source": "junk.asc", "kernel": "k", "blocks": 1, "args": ["x", "spare", "y", "n"]}
    op(custom={**impl, "tensors": {"spare": {"shape": ["n"]}}})
    row = run(*overrides).iloc[0]
    assert row.hazard == hazard if hazard else row.passed
