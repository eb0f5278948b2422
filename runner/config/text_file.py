"""Reads text files however an editor or a spreadsheet saved them."""

from __future__ import annotations

import re
from pathlib import Path

from runner.errors import ConfigError

MAX_FILE_MIB = 64
_ENCODINGS = (
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "gb18030",
    "cp1252",
)  # the last two: Chinese and Western Windows
# Only these tell encodings apart. Amid the code round them, a Chinese comment would pass for Western text.
_FOREIGN_WORDS = re.compile(rb"(?<!\w)\w*[\x80-\xff][\w\x80-\xff]*")
_SPACES = re.compile("[\xa0\u2009\u202f\u3000]")  # no-break, thin and ideographic
_INVISIBLE = re.compile("[\x1a\u200b\u200e\u200f\ufeff]")  # left by pasting, or by joining files


def read_text(path: Path) -> str:
    """The file's text, with plain newlines and spaces."""
    try:
        with path.open("rb") as file:
            raw = file.read((MAX_FILE_MIB << 20) + 1)
        if len(raw) > MAX_FILE_MIB << 20:
            raise ConfigError(f"{path}: is over {MAX_FILE_MIB} MiB. Split it, or shorten it.")
        text = raw.decode("ascii" if raw.isascii() else _encoding(raw))
    except OSError as error:
        raise ConfigError(f"{path}: cannot be read ({error.strerror}). Check its permissions.") from None
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise ConfigError(f"{path}: is not text in UTF-8, UTF-16, GBK or Windows-1252. Save it as UTF-8.")
    return _INVISIBLE.sub("", _SPACES.sub(" ", re.sub(r"\r\n?", "\n", text)))


def _encoding(raw: bytes) -> str:
    import chardet  # takes as long to start as a small sweep takes to run

    words = b" ".join(_FOREIGN_WORDS.findall(raw))
    return chardet.detect(words, include_encodings=_ENCODINGS)["encoding"] or "utf-8"
