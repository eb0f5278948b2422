import pytest

from runner.config.argv import Arguments, parse_arguments
from runner.errors import ConfigError


def test_flags_may_stand_anywhere(project):
    folders = tuple(project.write(f"{name}/op/x.yaml", "").parents[1] for name in ("a b", "配置"))
    words = ["op=x", "-cd", "a b", "~tag", "-m", "--config-dir=配置", "--cfg", "job", "--resolve"]
    assert parse_arguments(words) == Arguments(("op=x", "~tag"), True, folders, cfg="job")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--multirn"], "Did you mean '--multirun'"),
        (["lst"], "Did you mean 'list'"),
        (["-cd"], "is not a folder"),
        (["-cd", "~nobody-here/conf"], "is not a folder"),
        (["--cfg", "jobs"], "takes one of: job, hydra, all"),
        (["dtypes=[fp32,", "fp16]"], "Put it in quotes"),
    ],
)
def test_refuses(project, words, message):
    with pytest.raises(ConfigError, match=message):
        parse_arguments(words)
