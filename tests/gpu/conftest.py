import pytest

from runner.backends.discovery import discover
from runner.cli.checkup import check_devices, tiny_add


@pytest.fixture(scope="session")
def lacking(request):
    """Skips for the given reason, or fails under --require-gpu."""
    return pytest.fail if request.config.getoption("--require-gpu") else pytest.skip


@pytest.fixture(scope="session", autouse=True)
def gpu(lacking, _own_machine):
    (checkup,) = check_devices(discover("cuda"), tiny_add(["backend=cuda"]), print)
    if checkup.info is None:
        lacking(f"There is no GPU: {checkup.problem}")
    if checkup.add.startswith("not tried"):
        lacking(f"The add was {checkup.add}")
    return checkup.info
