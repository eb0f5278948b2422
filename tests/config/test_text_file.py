import pytest

from runner.config.text_file import read_text
from runner.errors import ConfigError

WESTERN = ["Größe", "Maße", "café", "µs", "°C", "10 × 3", "año", "naïve – “x”", "Größe ändern für Übung"]
CHINESE = [
    "测试",
    "备注",
    "形状表",
    "大",
    "，",
    "模型",
    "预填充",
    "解码阶段的形状",
    "batch大小",
    "fp16精度（输入）",
]
SAVED = [(word, "cp1252") for word in WESTERN] + [(word, "gbk") for word in CHINESE]
SAVED += [(word, each) for word in ["a", *WESTERN, *CHINESE] for each in ("utf-8", "utf-8-sig", "utf-16")]


@pytest.mark.parametrize("before", ["n,note\n128,", "defaults:\n  - override /op: toy\n" * 50 + "tag: "])
def test_one_word_is_enough_to_tell_the_encoding(project, before):
    read = [read_text(project.write("f", f"{before}{word}\n".encode(each))) for word, each in SAVED]
    assert [text.removeprefix(before) for text in read] == [f"{word}\n" for word, _ in SAVED]


def test_big_endian_utf_16(project):
    assert read_text(project.write("f", "\ufeffn: 测试\r\n".encode("utf-16-be"))) == "n: 测试\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"PK\x03\x04\0\0\xff\x81", "is not text"),
        (b"\xff\xfea", "is not text"),
        (b"a" * (2**26 + 1), "over 64 MiB"),
    ],
    ids=["zip", "cut", "large"],
)
def test_refuses(project, content, message):
    with pytest.raises(ConfigError, match=message):
        read_text(project.write("f", content))
