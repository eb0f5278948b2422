"""The CUDA toolkit, where there is one."""

import re
import shutil
import subprocess
from functools import cache
from pathlib import Path

WRONG_KERNELS = Path(__file__).parent / "kernels/wrong.cu"


@cache
def include_folder():
    """The folder of cuda.h, or None. nvcc is asked, because it may be a wrapper far from the toolkit."""
    if shutil.which("nvcc") is None:
        return None
    plan = subprocess.run(
        ["nvcc", "--dryrun", "-E", WRONG_KERNELS], capture_output=True, text=True, check=False
    )
    folders = map(Path, [*re.findall(r'"-I([^"]+)"', plan.stderr), "/usr/include"])
    return next((folder for folder in folders if (folder / "cuda.h").is_file()), None)


def build_wrong_kernels(folder, *flags):
    target = folder / "libwrong_cuda.so"
    options = ["-shared", "-Xcompiler=-fPIC", "-Werror=all-warnings", *flags]
    subprocess.run(["nvcc", *options, WRONG_KERNELS, "-o", target], check=True)
    return target
