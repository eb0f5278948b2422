"""`python -m runner`: chooses the command, and turns errors into messages and exit codes."""

from __future__ import annotations

import errno
import importlib
import os
import sys
from collections.abc import Sequence

from runner import __version__
from runner.config.argv import COMMANDS
from runner.errors import RunnerError
from runner.sweep.signals import ReportedInterrupt, uninterrupted

_INTERRUPTED = 130
_BROKEN_PIPE = 141

HELP = """\
Checks and times accelerator kernels, and stores each sweep as one parquet file.

  python -m runner experiment=mhc_post_sweep
  python -m runner experiment=mhc_post_sweep 'dtypes=[bf16]' timing.repeat=50
  python -m runner -m op=mhc_post params.batch=1,2,4 params.dim=256,512
  python -m runner -cd my_conf experiment=my_kernel
  python -m runner resume=outputs/latest

Flags
  -m          one job for each combination of comma-separated values
  -cd FOLDER  look for op/ and experiment/ there, then in ./conf, then bundled
  -cn NAME    start from NAME.yaml in place of config.yaml; -cp FOLDER holds it
  --cfg job   print every setting instead of running; -p KEY prints one part
  --info      print where Hydra looks, and which files it composes
  -sc install=bash   print the script for tab completion (or zsh, fish)

Commands (each has --help)
  list        the ops and experiments
  doctor      what was found of a backend, and what to do about problems
  new         draft an op from a source, a project, a header or an aclnn name
  build       compile a program or a library: AscendC, C, C++ or CUDA
  import      write an op and an experiment from a case file of ATK, TTK, msOpST or cann-bench
  shrink      the smallest case that fails as one of a sweep does
  show        a sweep's table
  report      a sweep as one HTML page
  compare     two sweeps; exits 1 on a slowdown or a new failure
  history     each case over many sweeps, and the commits where it changed
  profile     one case under msprof or ncu: its pipes, bandwidths and bound

Exit code: 0 all cases accepted, 1 some not, 2 bad config, 130 interrupted.
"""


def main(argv: Sequence[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):  # a terminal that cannot show a name must not cost a sweep
            stream.reconfigure(errors="backslashreplace")
    try:
        code = _dispatch(list(argv))
        if sys.stdout is not None:
            sys.stdout.flush()
        return code
    except RunnerError as error:
        print(f"error: {error}", file=sys.stderr)
        return error.exit_code
    except KeyboardInterrupt as interrupt:
        if not isinstance(interrupt, ReportedInterrupt):
            print("Interrupted.", file=sys.stderr)
        return _INTERRUPTED
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the exit would write again
        if error.errno == errno.EPIPE:
            return _BROKEN_PIPE
        target = error.filename or "the output"
        print(f"error: Cannot write {target}: {error.strerror}. Free some space.", file=sys.stderr)
        return RunnerError.exit_code


def _dispatch(argv: list[str]) -> int:
    # `-cd FOLDER` may stand before a command, as it may before an override.
    start = 2 if argv[:1] in (["-cd"], ["--config-dir"]) else 0
    if argv[start:] and argv[start] in COMMANDS:
        command = importlib.import_module(f"runner.cli.{argv[start]}")
        return int(command.main(argv[:start] + argv[start + 1 :]))
    if not argv or {"-h", "--help"} & set(argv):
        print(HELP, end="")
        return 0 if argv else RunnerError.exit_code
    if argv == ["--version"]:
        print(__version__)
        return 0
    if argv[0] in ("-sc", "--shell-completion"):
        from runner.cli import completion

        return completion.main(argv[1:])
    with uninterrupted():
        from runner.cli import sweep
    return sweep.main(argv)
