"""Names that depend on drawn data: an op's `derive`, and `data` in `setup`."""

from pathlib import Path

import pytest

import runner
from tests.python.conftest import verdicts

ALL_PASS = dict.fromkeys(["from_offsets", "from_lens", "planned"], "pass")


def offsets(frame):
    dumps = [runner.load_dump(Path(frame.attrs["folder"], "dump", each)) for each in frame.case_id]
    return {tuple(each["input.offsets"]) for each in dumps}


def test_every_impl_and_a_replay_get_the_same_lengths(run, sweep):
    frame = run("op=ragged", "dump=all", "isolate=true")
    assert verdicts(frame) == ALL_PASS, frame.message.tolist()
    assert len(offsets(frame)) == 1
    assert offsets(sweep(f"replay={frame.attrs['folder']}")) == offsets(frame)
    assert offsets(run("op=ragged", "dump=all", "seed=1")) != offsets(frame)


def test_each_trial_has_its_own_lengths(run, project):
    project.write(
        "logged.py",
        "from ragged import from_offsets\n"
        "def launch(x, keep, offsets):\n"
        "    print(*offsets, file=open('seen.txt', 'a'), flush=True)\n"
        "    return from_offsets(x, keep, offsets)",
    )
    chosen = ("op=ragged", "op.impls.from_offsets.python=logged.py:launch")
    frame = run(*chosen, "check.trials=3", "check.golden=impl:from_lens")
    assert verdicts(frame) == ALL_PASS, frame.message.tolist()
    assert len(set((project.path / "seen.txt").read_text().splitlines())) == 3
    assert frame.bytes.tolist() == run(*chosen).bytes.tolist()


def test_requires_guards_derive(run):
    assert set(run("op=ragged", "params.batch=-1").status) == {"skipped"}


def test_rows_can_be_sampled(run):
    frame = run("op=ragged", "+sample={count: 4, params: {batch: {min: 1, max: 9}}}")
    assert frame.passed.tolist() == [True] * 12


def test_new_inputs_get_their_own_plan_and_buffers(run):
    """Had the old plan stayed, the right impl would fail here. The stale one must still be found."""
    frame = run("op=ragged", "impls=[planned]", "grid.batch=[1,2,3,4,5,6]")
    assert frame.passed.all(), frame.message.tolist()
    (row,) = run("op=ragged", "impls=[planned]", "op.impls.planned.python=ragged.py:stale").itertuples()
    assert row.reason == "mismatch"
    assert "new inputs at the same addresses" in row.message


def test_a_parameter_called_data_keeps_its_name(run, project):
    project.write("own.py", "def setup(data):\n    return {'one': int(data == 'random')}")
    given = {"op": "vec_add", "op.impls.aclnn": {"setup": "own.py:setup", "args": ["x", "y", "one", "out"]}}
    assert run(given, "impls=[aclnn]").passed.all()


@pytest.mark.parametrize(
    ("function", "message"),
    [
        ("unseeded", "gave another 'lens' when called again"),
        ("clashing", "returned 'batch', which is no free name"),
        ("not_a_dict", "Return a dict of names"),
        ("not_data", "returned a range in 'lens'"),
    ],
)
def test_a_wrong_derive_says_what_to_do(run, function, message):
    (row,) = run("op=ragged", "impls=[from_lens]", f"op.derive=ragged.py:{function}").itertuples()
    assert (row.status, row.stage) == ("error", "setup")
    assert message in row.message


def test_a_name_that_derive_does_not_give_is_a_config_error(run):
    with pytest.raises(runner.RunnerError, match=r"op.let.tokens: 'lenz' is not .* Did you mean 'lens'"):
        run("op=ragged", "op.let.tokens='sum(lenz)'")
