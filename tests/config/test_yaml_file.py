import pytest

from runner.config.yaml_file import parse_yaml, read_yaml
from runner.errors import ConfigError
from tests.cases.planning import OP, USE_OP, plan

EXPERIMENT = USE_OP + "shapes:\n  - {n: 3}\n  - {n: 1000}\ntag: 测试\n"
HEADER = "# @package _global_\n"
SAVED_AS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "gbk": lambda text: f"# 中文注释\n{text}".encode("gbk"),
    "utf-16": lambda text: text.encode("utf-16"),
    "comment first": lambda text: f"# 说明\n\n{text}".encode(),
    "no header": lambda text: text.replace(HEADER, "").encode(),
    "pasted spaces": lambda text: text.replace("  ", "\xa0\u3000").replace(":", "\u200b:").encode(),
    "document marks": lambda text: f"---\n{text}---\n".encode(),
}
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{i}: &a{i} [{f'*a{i - 1}, ' * 9}]\n" for i in range(1, 12))
CHAIN = "a0: &a0 [x]\n" + "".join(f"a{i}: &a{i} [*a{i - 1}]\n" for i in range(1, 50))


@pytest.mark.parametrize("form", SAVED_AS)
def test_files_as_people_save_them_give_the_same_sweep(project, form):
    def planned(save):
        project.write("conf/op/toy.yaml", save(OP))
        project.write("conf/experiment/e.yaml", save(HEADER + EXPERIMENT))
        found = plan("experiment=e")
        return found.cases, found.jobs[0].settings

    assert planned(SAVED_AS[form]) == planned(str.encode)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{n: 1, y: 2, no: 3, on: 4, 5: 6, null: 7}", {"n": 1, "y": 2, "no": 3, "on": 4, "5": 6, "null": 7}),
        ("[n, y, no, 010, 09, 0x10, 1_000]", ["n", "y", False, 10, 9, 16, 1000]),
        ("[1e3, 1E-3, -.5, 2., .inf]", [1000.0, 0.001, -0.5, 2.0, float("inf")]),
        ("[2024-01-01, 1:30, =, impl:aclnn]", ["2024-01-01", "1:30", "=", "impl:aclnn"]),
        ("{tag: 1.10, case: 12e45, resume: null}", {"tag": "1.10", "case": "12e45", "resume": None}),
        (
            "[&a {no: 1, k: 1}, &b {<<: *a, k: 2}, {<<: [*b, *a]}]",
            [{"no": 1, "k": 1}, {"no": 1, "k": 2}, {"no": 1, "k": 2}],
        ),
    ],
)
def test_scalars(text, expected):
    assert repr(parse_yaml(text)) == repr(expected)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a:\n\tb: 1", ":2: .*Indent with spaces"),
        ("a: 1\nb：2\nc: 3", ":2: .*full-width"),
        ("a: [1\nb: 2", ":1: .*Close each bracket"),
        ("a: [${b}]", r":1: .*quote an item"),
        ("```yaml\na: 1\n```", ":1: .*pasted"),
        ("a: 1\na: 2", ":2: 'a' appears twice"),
        ("a: 1\n---\nb: 2", ":3: a second document"),
        ("a: {{b}}", ":1: a key is a list or a mapping"),
        ("a: !!python/name:os.getcwd", ":1: is not valid YAML"),
        ("a: &a [*a]", "no finished anchor"),
        pytest.param("a: " + "[" * 100_000, "32 deep", id="brackets"),
        pytest.param(CHAIN, "32 deep", id="chain"),
        pytest.param(BOMB, "aliases expand to over 1,000,000", id="bomb"),
        (b"PK\x03\x04\0\0", "is not text"),
    ],
)
def test_refuses(project, content, message):
    with pytest.raises(ConfigError, match=rf"^.*e\.yaml.*{message}"):
        read_yaml(project.write("e.yaml", content))
