"""`python -m runner shrink`: the smallest case that fails as one of a stored sweep does."""

from __future__ import annotations

import argparse
import json
from pathlib import Path
from typing import Any

from runner import api
from runner.cases.stored import rows_chosen_by, selector_of
from runner.cli.parsers import command_parser
from runner.config.overrides import key_of, spelled, text_of
from runner.errors import ConfigError
from runner.results.folder import find_sweep, folder_of
from runner.results.row import Row
from runner.search.shrink import has_failed

_TRIES = 200
_EXAMPLES = """\
examples:
  python -m runner shrink
  python -m runner shrink outputs/latest case=3fa9
  python -m runner shrink timeout_s=5 --tries 50
"""


def main(argv: list[str]) -> int:
    options = _parser().parse_intermixed_args(argv)
    overrides = [word for word in options.words if "=" in word and not Path(word).exists()]
    paths = [Path(word) for word in options.words if word not in overrides]
    if len(paths) > 1:
        raise ConfigError(f"'{paths[1]}' is neither the sweep nor key=value. Name one sweep.")
    folder = folder_of(find_sweep(paths[0] if paths else None))
    row = _failed_row(folder, text_of(overrides, "case"), text_of(overrides, "job"))
    replay = [*(f"--config-dir={each}" for each in options.config_dir), f"replay={folder}", f"job={row.job}"]
    planned = api.plan(*replay, f"case={spelled(selector_of(row))}")
    case = next((each for each in planned.cases if each.row.name == row.name), planned.cases[0])
    settings = planned.jobs[0].settings
    shape: dict[str, Any] = {**case.params, **({"name": case.row.name} if case.row.name else {})}
    if case.row.check is not None:
        shape["check"] = {key: value for key, value in vars(case.row.check).items() if value is not None}
    alone = [f"impls={spelled([case.impl])}", f"dtypes=[{case.dtype}]", f"shapes={_flow([shape])}"]
    alone += [f"{key}=null" for key in ("grid", "params", "case", "shard", "baseline", "only_failed")]
    alone += ["shards=1", "fail_fast=false", "dump=none", "timing.timer=none", "timing.rounds=1"]
    alone += ["sample.count=0"] * bool(settings.sample)  # its spans still bound the values
    given = [word for word in overrides if key_of(word) not in ("case", "job")]
    frame = api.run(*replay, *alone, f"shrink={options.tries}", *given)
    return 0 if frame["chosen"].any() else 1


def _flow(value: Any) -> str:
    """As YAML reads it."""
    if isinstance(value, dict):
        return "{" + ", ".join(f'"{key}": {_flow(item)}' for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_flow, value))}]"
    text = json.dumps(value, ensure_ascii=False)
    return {"NaN": ".nan", "Infinity": ".inf", "-Infinity": "-.inf"}.get(text, text.replace("${", r"\\${"))


def _failed_row(folder: Path, case_id: str | None, job: str | None) -> Row:
    rows = rows_chosen_by(folder, case_id, job)
    failed = [row for row in rows if has_failed(row.status) and (case_id or not row.accepted)]
    if not failed:
        subject = f"The case {case_id} did not fail" if case_id else f"No case of {folder} failed"
        raise ConfigError(f"{subject}, so there is nothing to shrink. Look for failures with `sample`.")
    return min(failed, key=lambda row: (not row.chosen, row.accepted, row.status in ("error", "unsupported")))


def _parser() -> argparse.ArgumentParser:
    parser = command_parser(
        "shrink", "Find the smallest case that fails for the same reason as one of a sweep.", _EXAMPLES
    )
    add = parser.add_argument
    add(
        "words",
        nargs="*",
        metavar="SWEEP | case=ID | key=value",
        help="default: the latest sweep's first failure",
    )
    add("--tries", metavar="N", type=int, default=_TRIES, help=f"the most cases to run (default: {_TRIES})")
    add("-cd", "--config-dir", metavar="FOLDER", action="append", default=[], help="look there first")
    return parser
