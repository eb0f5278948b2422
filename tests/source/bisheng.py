"""Stands in for bisheng: records its arguments, and accepts those of the generation in STAND_IN_TAKES.

With STAND_IN_COMPILES, the output is the same sources built for the model.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

words = sys.argv[1:]
if words == ["--version"]:
    print("a stand-in, version 0")
    sys.exit(0)
with Path(os.environ["STAND_IN_LOG"]).open("a") as log:
    print(json.dumps(words), file=log)
takes = os.environ["STAND_IN_TAKES"].split()
for word in words:
    option = word.partition("=")[0]
    if option in ("--npu-arch", "--cce-aicore-arch", "-MD") and option not in takes:
        sys.exit(f"bisheng: error: unsupported option '{word}'")
output = words[words.index("-o") + 1]
sources = [words[at + 2] for at, word in enumerate(words) if word == "-x"]
if "STAND_IN_COMPILES" in os.environ and not output.endswith("probe.so"):
    given = [word for word in words if word.startswith(("-D", "-I"))]
    command = ["-m", "runner", "build", *sources, *given, "--shared", "-o", output, "backend=host"]
    sys.exit(subprocess.run([sys.executable, *command], check=False).returncode)
Path(output).write_text("not code")
