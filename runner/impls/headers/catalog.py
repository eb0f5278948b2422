"""What C and C++ sources declare, by name: functions, types and integer constants."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from runner.impls.headers.integers import c_integer
from runner.impls.headers.preprocess import Preprocessor
from runner.impls.headers.prototype import Prototype, match_prototype, parse_parameter, plain_type
from runner.impls.headers.records import Record, match_record
from runner.impls.headers.source import Statement, split_top_level, statements

_USING = re.compile(r"using (\w+) ?= ?(.+)")
_CONSTANT = re.compile(r"(?=.*\bconst(?:expr)?\b)[\w ]+ (\w+) ?(?:= ?([^{}]+)|\{([^{}]+)\})")


@dataclass
class _Names:
    """A name has several entries if it is overloaded, or declared in two namespaces or arms of an #if."""

    functions: dict[str, list[Prototype]] = field(default_factory=dict)
    types: dict[str, list[Record | str]] = field(default_factory=dict)
    numbers: dict[str, set[int | None]] = field(default_factory=dict)


class Catalog:
    """Where two sources declare one name, the earlier wins."""

    def __init__(self, sources: Iterable[str]) -> None:
        self.functions: dict[str, list[Prototype]] = {}
        self.types: dict[str, list[Record | str]] = {}  # text is the type that the name is an alias of
        self.numbers: dict[str, int] = {}
        self._enum_values: dict[str, list[int | None]] = {}
        self._preprocessor = Preprocessor()
        for source in sources:
            self._earlier_numbers = set(self.numbers)
            self._found = _Names()
            for statement in statements(self._preprocessor.run(source)):
                self._add(match_record(statement) or statement)
            self.functions = self._found.functions | self.functions
            self.types = self._found.types | self.types
        self._add_macros()

    def integer(self, text: str) -> int:
        return c_integer(self._preprocessor.expand(text), self.numbers)

    def doubtful_macro(self, text: str) -> str | None:
        """A word of the text that an undecided #if defines."""
        return next((word for word in re.findall(r"\w+", text) if word in self._preprocessor.doubtful), None)

    def enum_values(self, record: Record) -> list[int | None]:
        return self._enum_values[record.body]

    def _add(self, declared: Record | Statement) -> None:
        if isinstance(declared, Record):
            self._add_record(declared)
            return
        text = declared.text
        if using := _USING.fullmatch(text):
            self._add_type(using[1], plain_type(using[2]))
        elif text.startswith("typedef "):
            alias = parse_parameter(text.removeprefix("typedef "))
            if alias.name and alias.name != alias.type:
                self._add_type(alias.name, f"{alias.type[:-1]}[]" if "[" in text else alias.type)
        elif prototype := match_prototype(text):
            known = self._found.functions.setdefault(prototype.name, [])
            if _signature(prototype) not in map(_signature, known):
                known.append(prototype)
        elif constant := _CONSTANT.fullmatch(text):
            self._add_number(constant[1], self._value(constant[2] or constant[3]))

    def _add_record(self, record: Record) -> None:
        for name in record.names:
            self._add_type(name, record)
        for inner in record.inner:
            if isinstance(inner, Record) or not match_prototype(inner.text):
                self._add(inner)
        if record.kind == "enum":
            self._add_enumerators(record)

    def _add_type(self, name: str, meaning: Record | str) -> None:
        known = self._found.types.setdefault(name, [])
        if meaning not in known:
            known.append(meaning)

    def _add_enumerators(self, record: Record) -> None:
        values: list[int | None] = []
        own: dict[str, int] = {}
        for entry in filter(None, split_top_level(record.body)):
            declared, _, given = entry.partition("=")
            name = declared.partition(" ")[0]  # a deprecation macro may follow
            previous = values[-1] if values else -1
            value = self._value(given, own) if given else None if previous is None else previous + 1
            values.append(value if name.isidentifier() and not record.flaw else None)
            self._add_number(name, values[-1])
            own |= {} if value is None else {name: value}
        self._enum_values[record.body] = values

    def _value(self, text: str, own: dict[str, int] | None = None) -> int | None:
        try:
            return c_integer(text, self.numbers | own if own else self.numbers)
        except ValueError:
            return None

    def _add_number(self, name: str, value: int | None) -> None:
        if name in self._earlier_numbers:
            return
        values = self._found.numbers.setdefault(name, set())
        values.add(value)
        if value is not None and len(values) == 1:
            self.numbers[name] = value
        else:
            self.numbers.pop(name, None)

    def _add_macros(self) -> None:
        """The sources are expanded already. This is for `args` and for a pasted prototype."""
        for name in self._preprocessor.macros:
            text = self._preprocessor.expand(name)
            if (value := self._value(text)) is not None:
                self.numbers[name] = value
            elif re.fullmatch(r"[\w\s*]+", text) and plain_type(text) not in ("", name):
                self.types.setdefault(name, [plain_type(text)])


def _signature(prototype: Prototype) -> tuple[object, ...]:
    return (prototype.returns.split()[-1:], prototype.doubtful, *(each.type for each in prototype.parameters))
