import io
import re
from contextlib import redirect_stdout

import pytest

from runner.bundle import conf_dir
from runner.cli.main import main
from tests.backends.trees import working_in, write

OP = "description: {}\noutputs: {{y: {{shape: [1]}}}}\nimpls: {{fast: {{call: aclnnRelu}}}}\n"
FILES = {
    "conf/op/relu.yaml": OP.format("from conf"),
    "extra/op/relu.yaml": OP.format("from extra"),
    "conf/op/marked.yaml": OP.format(r'"[bold]x[/bold] :smile: \e[2J ' + "word " * 30 + '"'),
    "conf/op/team/it's 归一.yaml": OP.format("seed ${seed}"),
    "conf/op/derived.yaml": "defaults: [add, _self_]\ndtypes: [bf16]\n",
    "conf/op/unparsed.yaml": "a: [1,\n",
    "conf/op/misspelt.yaml": OP.format("x") + "dtype: [fp16]\n",
    "conf/experiment/mine.yaml": "defaults: [override /op: mhc_post]\nimpls: [aclnn]\ndtypes: [fp16]\n",
    "conf/experiment/orphan.yaml": "defaults: [override /op: nowhere]\n",
    "conf/experiment/settings_only.yaml": "seed: 3\n",
}


@pytest.fixture(scope="module")
def listed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("listing")
    for name, text in FILES.items():
        write(folder / name, text)
    with working_in(folder), redirect_stdout(io.StringIO()) as out:
        assert main(["-cd", "extra", "list"]) == 0
    return out.getvalue()


def section(listed, heading):
    """The text of each entry under a heading, by name."""
    (text,) = [part for part in listed.split("\n\n") if part.startswith(f"{heading}\n")]
    entries = re.findall(r"^  (\S.*)((?:\n {6}.*)*)", text, re.MULTILINE)
    return {name: " ".join(lines.split()) for name, lines in entries}


@pytest.mark.parametrize(("title", "group"), [("Ops", "op"), ("Experiments", "experiment")])
def test_every_bundled_file_is_listed_and_valid(listed, title, group):
    entries = section(listed, f"{title} bundled with the runner")
    assert entries.keys() == {path.stem for path in (conf_dir() / group).glob("*.yaml")} - {"relu"}
    assert [name for name, text in entries.items() if not re.match(r".+ impls: .+; dtypes: ", text)] == []


def test_the_first_folder_wins_and_says_what_it_hides(listed):
    assert section(listed, "Ops in extra/op") == {
        "relu": "from extra impls: fast; dtypes: fp32 "
        "hides the one in conf/op hides the one bundled with the runner"
    }


def test_experiments_show_what_they_would_run(listed):
    entries = section(listed, "Experiments in conf/experiment")
    assert entries["mine"] == "op: mhc_post; impls: aclnn; dtypes: fp16"
    assert entries["settings_only"] == "names no op, so add op=NAME"
    assert "op: add_rms_norm, inplace" in section(listed, "Experiments bundled with the runner")["op_support"]


def test_ops_that_need_hydra_are_composed(listed):
    entries = section(listed, "Ops in conf/op")
    assert entries["derived"].endswith("impls: aclnn; dtypes: bf16")
    assert entries["team/it's 归一"].startswith("seed 0 impls: fast")


def test_broken_files_are_named(listed):
    ops = section(listed, "Ops in conf/op")
    assert re.match(r"broken: \S+/unparsed\.yaml:\d+: is not valid YAML", ops["unparsed"])
    assert re.match(r"broken: \S+/misspelt\.yaml:4: op\.dtype.*'dtypes'", ops["misspelt"])
    orphan = section(listed, "Experiments in conf/experiment")["orphan"]
    assert re.match(r"broken: \S+/orphan\.yaml.*nowhere", orphan)


def test_text_stays_text_and_fits(listed):
    assert section(listed, "Ops in conf/op")["marked"].startswith(r"[bold]x[/bold] :smile: \x1b[2J word")
    assert all(len(line) <= 80 or len(line.split()) == 1 for line in listed.splitlines())


def test_a_missing_folder_is_an_error(cli):
    ended = cli("list", "-cd", "nowhere")
    assert ended.code == 2
    assert "'nowhere' is not a folder" in ended.err
