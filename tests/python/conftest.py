from pathlib import Path

import pytest

CONF = Path(__file__).parent / "conf"


@pytest.fixture
def run(sweep):
    """An op of `conf/`, untimed and in this process, which imports torch once for all tests."""
    return lambda *overrides: sweep("-cd", str(CONF), *("timing.timer=none", "isolate=false"), *overrides)


@pytest.fixture
def without_torch(project, monkeypatch):
    """Workers meet an import that fails as that of a missing package does."""
    project.write("hidden/torch.py", "raise ModuleNotFoundError(\"No module named 'torch'\", name='torch')")
    monkeypatch.syspath_prepend(project.path / "hidden")


def verdicts(frame):
    return {
        row.impl: " ".join(word for word in (row.status, row.reason, row.stage) if isinstance(word, str))
        for row in frame.itertuples()
    }
