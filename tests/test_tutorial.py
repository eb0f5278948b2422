"""Follows the tutorials in an empty folder, taking every file and command from the Markdown.

A block whose first line is a comment with a file name is that file. A `diff` block edits files, and an `sh`
block is run; a command must exit 0 unless its comment says `exits N`. A `text` block must be
in what the last command printed. Other blocks are illustrations.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import runner
from runner.backends.acl.host import host_root
from tests.conftest import CHECKOUT


def blocks(page, heading=None):
    text = (CHECKOUT / page).read_text()
    section = text.split(f"\n{heading}\n")[1].split("\n## ")[0] if heading else text
    return re.findall(r"^```(\w*)\n(.*?)^```$", section, re.MULTILINE | re.DOTALL)


def follow(tutorial, project, cli):
    printed = ""
    for language, body in tutorial:
        if named := re.match(r"(?://|#) ([\w/]+\.\w+)\n", body):
            project.write(named[1], body)
        elif language == "diff":
            for name, hunk in re.findall(r"^@@ (\S+)\n((?:[ +-].*\n)+)", body, re.MULTILINE):
                edit(Path(name), hunk.splitlines())
        elif language == "sh":
            printed = run(body, cli)
        elif language == "text":
            assert " ".join(body.split()) in " ".join(printed.replace(f"{project.path}/", "").split())


def edit(path, hunk):
    """Lines are matched in order, without their comments; `...` stands for the rest of one."""
    remaining, done = path.read_text().splitlines(), []
    for line in hunk:
        if line[0] == "+":
            done.append(line[1:])
            continue
        pattern = re.escape(line[1:]).replace(re.escape("..."), ".*") + r"\s*(#.*)?"
        (index, *_) = [i for i, each in enumerate(remaining) if re.fullmatch(pattern, each)]
        done += remaining[: index + (line[0] == " ")]
        remaining = remaining[index + 1 :]
    path.write_text("\n".join([*done, *remaining, ""]))


def run(script, cli):
    if not script.startswith("python -m runner"):
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        subprocess.run(
            ["sh", "-ec", script], env={**os.environ, "PATH": path, "PYTHONPATH": CHECKOUT}, check=True
        )
        return ""
    for line in script.splitlines():  # in this process, which saves a start-up for each
        ended, expected = cli(*shlex.split(line, comments=True)[3:]), re.search(r"#.*exits (\d)", line)
        assert ended.code == (int(expected[1]) if expected else 0), f"{line}\n{ended.out}{ended.err}"
    return ended.out


def passing_and_timed(folder):
    rows = runner.load(folder)
    assert set(rows.status) == {"pass"}
    assert (rows.time_us > 0).all()
    return len(rows)


def test_the_readme_takes_under_25_lines_from_a_kernel_to_a_report(project, cli):
    tutorial = blocks("README.md", "## Your own kernel")
    follow(tutorial, project, cli)
    assert passing_and_timed("outputs/latest") == 6
    assert "scale" in Path("outputs/latest/report.html").read_text()
    typed = [
        line
        for language, body in tutorial
        for line in body.splitlines()
        if line and language not in ("cpp", "text") and (language != "diff" or line[0] == "+")
    ]
    assert len(typed) < 25


def test_the_kernel_tutorial(project, cli):
    follow(blocks("docs/kernel-tutorial.md"), project, cli)
    rows = runner.load("outputs/col_sum")
    assert [list(own.status == "pass").count(True) for _, own in rows.groupby("sweep_id")] in ([4, 6], [6, 4])
    assert set(rows[~rows.passed].hazard) == {"pipe_order"}
    marked = [line for line in rows.source_lines.dropna().iloc[0].splitlines() if line.startswith(">")]
    assert [line.split("|")[1].split("(")[0].strip() for line in marked] == [
        "Duplicate",
        "Add",
        "DataCopyPad",
    ]
    assert passing_and_timed("outputs/axpy") == 3


def test_the_examples_of_sampling_and_tuning(project, cli):
    follow(blocks("docs/search.md"), project, cli)
    assert runner.load("outputs/fuzz").passed.sum() == 160
    assert runner.load("outputs/fastest").chosen.sum() == passing_and_timed("outputs/vec_add") == 2


def test_the_aclnn_tutorial(project, cli):
    follow(blocks("docs/aclnn.md"), project, cli)
    assert passing_and_timed("outputs/my_softmax") == 4
    assert passing_and_timed("outputs/linear") == 1


def test_the_aclnn_page_lists_exactly_hostacls_operators():
    headers = "".join(path.read_text() for path in (host_root() / "include/aclnnop").glob("*.h"))
    table = (CHECKOUT / "docs/aclnn.md").read_text().split("## Operators on the host backend")[1]
    listed = re.findall(r"`(\w+)`", "".join(re.findall(r"^\|[^|]*", table, re.MULTILINE)))
    assert set(listed) == set(re.findall(r"aclnn(\w+)GetWorkspaceSize", headers))


def test_the_python_examples(project, capsys):
    for _, body in blocks("docs/python.md"):
        exec(body, {})
    sweeps = runner.load().groupby("sweep_id")
    assert (len(sweeps), sweeps.passed.all().all()) == (2, True)
