"""C's preprocessor, without the build's flags. What a flag could change is marked, not guessed."""

from __future__ import annotations

import itertools
import re
from dataclasses import dataclass

from runner.cases.expressions import Scope

UNDECIDED = "#if"  # the line left wherever an arm that may or may not be compiled begins or ends
UNKNOWN_PACK = "#pragma pack(?)"

_ALWAYS_DEFINED = ("__cplusplus", "__GNUC__", "__linux__")
_NEVER_DEFINED = ("_WIN32", "_WIN64", "WIN32", "_MSC_VER", "__CYGWIN__", "__APPLE__")
_MAX_UNKNOWN_FLAGS = 6  # a condition is tried with every combination of them
_MAX_EXPANSION = 20_000  # characters; macros that nest can double a line many times over
_LITERAL_OR_COMMENT = re.compile(
    r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|(?<!\w)'(?:\\.|[^'\\\n])+'""", re.DOTALL
)
_DIRECTIVE = re.compile(r"\s*#\s*(\w*)\s*(.*?)\s*")
_DEFINED = re.compile(r"\bdefined\s*(?:\(\s*(\w+)\s*\)|(\w+))")
_GUARD = re.compile(
    r"^[ \t]*#\s*(?:ifndef\s+|if\s*!\s*defined[\s(]+)(\w+)[ \t)]*\n"
    r"(?=\s*#\s*define\s+\1(?:[ \t]*$|(?:(?<=_H)|(?<=_H_))[ \t]+1[ \t]*$))",
    re.MULTILINE,
)
_PACK_OPERATOR = re.compile(r'\b_Pragma\s*\(\s*(?!""\s*\))')


def strip_comments(text: str) -> str:
    """Also empties literals, whose content could pass for code. That of a packing pragma leaves a trace."""

    def replacement(match: re.Match[str]) -> str:
        if match[0][0] == "/":
            return " "
        return '"pack"' if match[0].startswith('"pack') else match[0][0] * 2

    return _LITERAL_OR_COMMENT.sub(replacement, text.replace("\\\n", ""))


@dataclass
class _Conditional:
    """Each field is None where the build's flags decide."""

    active: bool | None
    taken: bool | None  # whether this arm or an earlier one is compiled


class Preprocessor:
    """The macros of one source hold in the next, which cannot change them."""

    def __init__(self) -> None:
        self.macros: dict[str, str] = {}  # object-like, and the same in every build
        self.doubtful: set[str] = set()
        self._defined = dict.fromkeys(_ALWAYS_DEFINED, True) | dict.fromkeys(_NEVER_DEFINED, False)
        self._fixed: set[str] = set()
        self._packing_macros: set[str] = set()
        self._open: list[_Conditional] = []

    def run(self, source: str) -> str:
        """The compiled lines, expanded. The only directives left are UNDECIDED and `#pragma pack`."""
        self._open = []
        lines = _GUARD.sub(r"#ifguard \1\n", strip_comments(source)).split("\n")
        text = "\n".join(map(self._line, lines))
        self._fixed = set(self._defined)
        return text

    def expand(self, text: str, within: frozenset[str] = frozenset()) -> str:
        pieces, length = re.split(r"(\w+)", text), 0
        for index, word in enumerate(pieces):
            if word in self.macros and word not in within and length < _MAX_EXPANSION:
                pieces[index] = f" {self.expand(self.macros[word], within | {word})} "
                length += len(pieces[index])
        return "".join(pieces)

    def _line(self, line: str) -> str:
        directive = _DIRECTIVE.fullmatch(line)
        word, rest = directive.groups() if directive else ("", "")
        if word in ("if", "ifdef", "ifndef", "ifguard", "elif", "else", "endif"):
            return self._branch(word, rest)
        states = [each.active for each in self._open]
        if False in states:
            return ""
        if directive is None:
            expanded = self.expand(line)
            return f"{UNKNOWN_PACK}\n{expanded}" if self._may_pack(line) else expanded
        if word in ("define", "undef"):
            self._define(word == "define", rest, certain=None not in states)
        if word == "pragma" and rest.startswith("pack"):
            return UNKNOWN_PACK if None in states else f"#pragma {rest}"
        return ""

    def _may_pack(self, text: str) -> bool:
        named = self._packing_macros and self._packing_macros.intersection(re.findall(r"\w+", text))
        return bool(named or _PACK_OPERATOR.search(text))

    def _define(self, defining: bool, text: str, certain: bool) -> None:
        name, value = re.findall(r"^(\w*)(.*)", text)[0]
        if not name or name in self._fixed:
            return
        if self._may_pack(value):
            self._packing_macros.add(name)
        self.macros.pop(name, None)
        if not certain:
            self._defined.pop(name, None)
            self.doubtful.add(name)
            return
        self._defined[name] = defining
        self.doubtful.discard(name)
        if defining and not value.startswith("("):
            self.macros[name] = value.strip()

    def _branch(self, word: str, condition: str) -> str:
        if word.startswith("if"):
            self._open.append(_Conditional(active=False, taken=False))
        if not self._open:
            return ""
        current, was_undecided = self._open[-1], self._open[-1].active is None
        if word == "endif":
            self._open.pop()
            return UNDECIDED if was_undecided else ""
        if word == "ifguard" and condition not in self.doubtful:
            self._defined.setdefault(condition, False)  # no build defines an include guard
        word = word.replace("ifguard", "ifndef")
        forms = {"ifdef": f"defined({condition})", "ifndef": f"!defined({condition})", "else": "1"}
        holds = False if current.taken else self._decide(forms.get(word, condition))
        current.active = None if holds and current.taken is None else holds
        if holds is not False:
            current.taken = holds
        skipped = any(each.active is False for each in self._open[:-1])
        if skipped:
            current.active, current.taken = False, True
        return UNDECIDED if was_undecided or current.active is None else ""

    def _decide(self, condition: str) -> bool | None:
        """None unless the condition has one value whichever of the unknown flags are defined."""
        flags = {first or second for first, second in _DEFINED.findall(condition)}
        unknown = sorted(flags - self._defined.keys())
        if len(unknown) > _MAX_UNKNOWN_FLAGS:
            return None
        outcomes = {
            self._evaluate(condition, self._defined | dict(zip(unknown, choice, strict=True)))
            for choice in itertools.product((False, True), repeat=len(unknown))
        }
        return outcomes.pop() if len(outcomes) == 1 else None

    def _evaluate(self, condition: str, defined: dict[str, bool]) -> bool | None:
        text = self.expand(_DEFINED.sub(lambda match: str(int(defined[match[1] or match[2]])), condition))
        if re.search(r"\b[A-Za-z_]", text):
            return None
        negates = re.search(r"!(?!=)", text)
        if negates and re.search(r"[<>=+*/%-]", text):  # Python's `not` binds less tightly than C's
            return None
        python = re.sub(r"!(?!=)", " not ", text).replace("&&", " and ").replace("||", " or ")
        try:
            return None if re.search(r"[&|^/]", python) else bool(Scope({}).evaluate(python))
        except ValueError:
            return None
