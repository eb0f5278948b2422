"""Reads text files however an editor or a spreadsheet saved them."""

from __future__ import annotations

import codecs
import re
from pathlib import Path

from runner.errors import ConfigError

_MARKS = ((codecs.BOM_UTF16_LE, "utf-16"), (codecs.BOM_UTF16_BE, "utf-16"))
# GB18030 covers GBK, which Chinese Windows writes. Western Windows writes cp1252.
_ENCODINGS = ("utf-8-sig", "gb18030", "cp1252")
_SPACES = re.compile("[\xa0\u2009\u202f\u3000]")  # no-break, thin and ideographic
_INVISIBLE = re.compile("[\x1a\u200b\u200e\u200f\ufeff]")  # left by pasting, or by joining files


def read_text(path: Path) -> str:
    """The file's text, with plain newlines and spaces."""
    try:
        raw = path.read_bytes()
    except OSError as error:
        raise ConfigError(f"{path}: cannot be read ({error.strerror}). Check its permissions.") from None
    marked = [encoding for mark, encoding in _MARKS if raw.startswith(mark)]
    for encoding in marked or _ENCODINGS:
        try:
            text = raw.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return _INVISIBLE.sub("", _SPACES.sub(" ", re.sub(r"\r\n?", "\n", text)))
    raise ConfigError(f"{path}: is not text in UTF-8, UTF-16 or GBK. Save it as UTF-8.")
