import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.results.browser import CHROMIUM, open_browser

PROJECT = Path(__file__).parent / "project"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if CHROMIUM is None:
        pytest.skip("chromium is not on PATH")
    with open_browser(tmp_path_factory.mktemp("profile")) as opened:
        yield opened


def build_scale(folder, passes=1):
    """Puts the op `scale` in the folder, or builds it again."""
    shutil.copytree(PROJECT, folder, dirs_exist_ok=True)
    flags = ["-O1", "-shared", "-fPIC", f"-DPASSES={passes}"]
    subprocess.run(
        [os.environ.get("CXX", "c++"), *flags, "scale.cpp", "-o", "libscale.so"], cwd=folder, check=True
    )
