"""The bar of docs/precision.md, over the table of op kinds."""

import pytest

from tests.check.table.kind import KINDS
from tests.check.table.verdicts import all_verdicts, within_rounding


@pytest.fixture(scope="module")
def verdicts():
    return all_verdicts()


def share(verdicts, *outcomes):
    return sum(each.outcome in outcomes for each in verdicts) / len(verdicts)


def test_no_honest_kernel_fails_and_few_are_warned_of(verdicts):
    honest = [each for each in verdicts if each.honest]
    assert len({each[:2] for each in honest}) == 3 * len(KINDS) >= 75
    assert [each for each in honest if each.outcome == "fail"] == []
    assert share(honest, "warn") <= 0.05


def test_faults_fail_or_warn(verdicts):
    faults, faint = [each for each in verdicts if not each.honest], set(within_rounding(verdicts))
    assert share([each for each in faults if each not in faint], "fail", "warn") >= 0.98
    assert share([each for each in faults if each.dtype == "fp32"], "fail") >= 0.98
    assert share(faults, "fail", "warn") >= 0.94
