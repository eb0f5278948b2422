"""Turns libclang's cursors into prototypes, records and numbers. What an error touches raises ValueError."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from clang.cindex import Cursor, CursorKind, StorageClass, Type, TypeKind, conf

from runner.errors import ConfigError
from runner.impls.headers.includes import Sources
from runner.impls.headers.parse import (
    ALIASES,
    EARLY_TYPES,
    OWN_NAMESPACE,
    PRELUDE,
    PROBE,
    RECORDS,
    TYPES,
    ParsedUnit,
    file_of,
    scope_of,
)
from runner.impls.headers.prototype import (
    HALVES,
    VENDOR_TYPES,
    Field,
    Parameter,
    Prototype,
    TypeDefinition,
    unalias,
)

TypeDefinitions = dict[str, TypeDefinition | str]  # text says why the layout cannot be told

_FUNCTIONS = (CursorKind.FUNCTION_DECL, CursorKind.FUNCTION_TEMPLATE)
_METHODS = (CursorKind.CXX_METHOD, CursorKind.CONSTRUCTOR, CursorKind.CONVERSION_FUNCTION, *_FUNCTIONS)
_VALUES = (CursorKind.ENUM_CONSTANT_DECL, CursorKind.VAR_DECL)
_REFERENCES = (TypeKind.LVALUEREFERENCE, TypeKind.RVALUEREFERENCE)
_ARRAYS = (TypeKind.CONSTANTARRAY, TypeKind.INCOMPLETEARRAY, TypeKind.VARIABLEARRAY)
_LAYOUT_MACRO = re.compile(r"\b(?:[A-Z_]*(?:PACK(?:ED)?|ALIGN(?:ED)?\d*)(?:_[A-Z\d_]*)?|_+packed_*)\b")
_PRECEDENCE = {PROBE: 0, TYPES: 1, EARLY_TYPES: 2, PRELUDE: 4}  # a header has 3


class Reader:
    """Adds to `records` each struct, union and enum that it meets."""

    def __init__(
        self, sources: Sources, flags: tuple[str, ...], probe: str, records: TypeDefinitions
    ) -> None:
        if not hasattr(Cursor, "is_function_inlined"):
            raise ConfigError(
                "An older clang package, such as TensorFlow's libclang, has overwritten libclang-ng, "
                "which reads headers. Run `pip install --force-reinstall libclang-ng`."
            )
        self._unit = ParsedUnit(sources, flags, probe)
        self._records = records

    def function_names(self) -> list[str]:
        found = {name: self._find(name, _FUNCTIONS) for name in self._unit.names}
        return [name for name, each in found.items() if each and file_of(each[0]) != PRELUDE]

    def functions(self, name: str) -> list[Prototype]:
        """The overloads of a name, which may have namespaces. Templates are left out."""
        scope, _, bare = name.rpartition("::")
        found = self._find(bare, (CursorKind.FUNCTION_DECL,))
        found = [each for each in found if scope_of(each).endswith(f"{scope}::")] or found
        return list(dict.fromkeys(map(self._prototype, reversed(found))))  # a definition has the names

    def is_kernel(self, name: str) -> bool:
        return any("kernel" in _marks(each) for each in self._find(name, _FUNCTIONS))

    def template(self, name: str) -> tuple[str, list[str]] | None:
        """A function template's namespaces, and its parameters such as 'typename T'."""
        kinds = (CursorKind.TEMPLATE_TYPE_PARAMETER, CursorKind.TEMPLATE_NON_TYPE_PARAMETER)
        for found in self._find(name.rpartition("::")[2], (CursorKind.FUNCTION_TEMPLATE,)):
            return scope_of(found), [
                f"{'typename' if each.kind == kinds[0] else each.type.spelling} {each.spelling}"
                for each in found.get_children()
                if each.kind in kinds
            ]
        return None

    def pasted(self) -> Prototype:
        found = [each for each in self._probed() if each.kind in _FUNCTIONS]
        if any(each.kind == CursorKind.FUNCTION_TEMPLATE for each in found):
            raise ValueError(
                'a template has no symbol of its own. Wrap one instance in an extern "C" function.'
            )
        if len(found) != 1:
            raise ValueError(
                f"it holds {len(found)} prototypes. Paste exactly one, such as "
                "`void add_do(uint32_t block_dim, void* stream, float* x, int64_t n)`, or give only its name."
            )
        return self._prototype(found[0])

    def instance(self) -> Prototype:
        """The function whose address the probe takes."""
        named = (each.referenced for probed in self._probed() for each in probed.walk_preorder())
        found = next((each for each in named if each and each.kind == CursorKind.FUNCTION_DECL), None)
        if found is None:
            problems = [each.text for each in self._unit.errors if each.file == PROBE]
            raise ValueError(f"its template arguments do not fit ({'; '.join(problems)}). Correct them.")
        return self._prototype(found)

    def constants(self) -> dict[str, str]:
        """How a probe can name each enumerator, variable and macro, unless two namespaces have one."""
        scopes = {name: {scope_of(each) for each in self._find(name, _VALUES)} for name in self._unit.names}
        macros = re.findall(r"#\s*define\s+(\w+)[ \t]+\S", self._unit.code)
        declared = {name: f"::{found.pop()}{name}" for name, found in scopes.items() if len(found) == 1}
        return declared | {name: name for name in macros}

    def number(self) -> int:
        """The probe's only enumerator."""
        for found in self._probed():
            if found.kind == CursorKind.ENUM_CONSTANT_DECL and not self._value_problem(found):
                return int(found.enum_value)
        raise ValueError("it is no integer")

    def type_named(self, name: str) -> str:
        found = self._find(name.rpartition("::")[2], (*RECORDS, *ALIASES))
        found = [
            each for each in found if f"::{scope_of(each)}{each.spelling}".endswith(f"::{name}")
        ] or found
        meanings = {self._spell(each.type)[0] for each in found if each.is_definition()} or {name}
        if len(meanings) > 1:
            raise ValueError(
                f"'{name}' is declared in several ways: {', '.join(sorted(meanings))}. Choose one."
            )
        return meanings.pop()

    def _probed(self) -> list[Cursor]:
        return [each for found in self._unit.names.values() for each in found if file_of(each) == PROBE]

    def _find(self, name: str, kinds: tuple[CursorKind, ...]) -> list[Cursor]:
        """`types` wins over the headers."""
        found = [each for each in self._unit.names.get(name, ()) if each.kind in kinds]
        found = [
            each for each in found if each.kind not in _FUNCTIONS or each.semantic_parent.kind not in RECORDS
        ]
        ranks = [_PRECEDENCE.get(file_of(each), 3) for each in found]
        return [each for each, rank in zip(found, ranks, strict=True) if rank == min(ranks)]

    def _prototype(self, function: Cursor) -> Prototype:
        arguments = list(function.get_arguments())
        defaults = [self._initialiser(each) for each in arguments]
        end = arguments[-1].extent.end.offset if arguments else 0
        listed = self._unit.text(file_of(function))[function.location.offset : end]
        problem = self._problem(function, defaults) or self._guessed_macro(listed)
        for argument, default in zip(arguments, defaults, strict=True):
            problem = problem or self._problem(argument, [default])
        if "_abi))" in function.type.get_canonical().spelling:
            problem = "an attribute changes how it is called"
        if problem:
            raise ValueError(
                f"the declaration of {function.spelling} is not understood: {problem}. Name the folders "
                "of its includes in `include`, declare what is missing under `types`, or paste its prototype."
            )
        parameters = [self._parameter(each) for each in arguments]
        if function.type.get_canonical().is_function_variadic():
            parameters.append(Parameter("..."))
        marks = _marks(function)
        local = function.storage_class == StorageClass.STATIC or function.is_function_inlined()
        returns = self._spell(function.result_type)[0]
        scope = scope_of(function).replace(f"{OWN_NAMESPACE}::", "")
        return Prototype(
            function.spelling, returns, tuple(parameters), "kernel" in marks, not (local or marks), scope
        )

    def _parameter(self, argument: Cursor) -> Parameter:
        spelled, sizes = self._spell(argument.type)
        reference = argument.type.get_canonical().kind in _REFERENCES
        return Parameter(
            spelled + "*" * bool(sizes), argument.spelling or None, reference, _is_read_only(argument.type)
        )

    def _spell(self, of: Type, unnamed: str = "") -> tuple[str, tuple[int, ...]]:
        """The type, and its sizes if it is an array. Aliases are followed as far as a name that is known."""
        if of.kind in (TypeKind.POINTER, *_REFERENCES):
            return self._spell(of.get_pointee(), unnamed)[0] + "*", ()
        if of.kind in _ARRAYS:
            item, sizes = self._spell(of.get_array_element_type(), unnamed)
            return item, (of.get_array_size(), *sizes)
        if of.kind == TypeKind.ELABORATED:
            return self._spell(of.get_named_type(), unnamed)
        if of.get_canonical().kind == TypeKind.FUNCTIONPROTO:
            return "void", ()
        declared = of.get_declaration()
        if of.kind in (TypeKind.TYPEDEF, TypeKind.RECORD, TypeKind.ENUM) and declared is not None:
            return self._spell_named(declared, unnamed)
        if of.kind != of.get_canonical().kind:
            return self._spell(of.get_canonical(), unnamed)
        return re.sub(r"\b(?:const|volatile) ", "", of.spelling), ()

    def _spell_named(self, declared: Cursor, unnamed: str) -> tuple[str, tuple[int, ...]]:
        name = declared.spelling
        if name in VENDOR_TYPES or name.removesuffix("_bits") in HALVES:
            return unalias(name.removesuffix("_bits")), ()
        if declared.kind in ALIASES and file_of(declared) == PRELUDE:
            return name, ()
        declared = self._twin(declared)
        key = declared.type.get_canonical().spelling.replace(f"{OWN_NAMESPACE}::", "")
        if declared.kind in ALIASES:
            if not (
                problem := self._problem(declared, spared=[self._body(declared)]) or self._attribute(declared)
            ):
                return self._spell(declared.underlying_typedef_type, name)
            key = name
            self._records[key] = problem
        key = unnamed if "(unnamed" in key else key.replace("(anonymous namespace)::", "")
        if key not in self._records and (definition := declared.get_definition()) is not None:
            self._records[key] = "it contains itself"
            try:
                self._records[key] = self._record(definition, key)
            except ValueError as error:
                self._records[key] = str(error)
        return key, ()

    def _twin(self, declared: Cursor) -> Cursor:
        """The type of that name under `types`, or else the only definition of one that has none."""
        found = [each for each in self._find(declared.spelling, (*RECORDS, *ALIASES)) if each.is_definition()]
        others = [each for each in found if each.type.get_canonical() != declared.type.get_canonical()]
        if not others or others != found or len({scope_of(each) for each in found}) > 1:
            return declared
        return found[0] if declared.get_definition() is None or file_of(found[0]) == TYPES else declared

    def _record(self, record: Cursor, name: str) -> TypeDefinition:
        if record.kind == CursorKind.ENUM_DECL:
            stated = b":" in self._text(record).partition(b"{")[0]
            if problem := self._problem(record, spared=[self._body(record)] * stated):
                raise ValueError(problem)
            return TypeDefinition("enum", base=self._spell(record.enum_type)[0])
        members = list(record.get_children())
        spared = [
            _span(each) if each.kind in _METHODS and not each.spelling.isupper() else self._initialiser(each)
            for each in members
        ]
        if (
            problem := self._problem(record, spared)
            or self._guessed_macro(self._text(record))
            or self._layout_macro(record)
        ):
            raise ValueError(problem)
        if re.search(rb"pragma\s+pack", self._text(record)):
            raise ValueError("compilers differ on a #pragma pack inside a struct")
        if any(map(_needs_cxx, members)):
            raise ValueError("it has a virtual function, a destructor or a copy constructor")
        if not (fields := tuple(self._fields(record, name))):
            raise ValueError("it has no fields")
        kind = "union" if record.kind == CursorKind.UNION_DECL else "struct"
        return TypeDefinition(kind, fields, record.type.get_size(), record.type.get_align())

    def _fields(self, record: Cursor, name: str) -> Iterator[Field]:
        for base in record.get_children():
            if base.kind == CursorKind.CXX_BASE_SPECIFIER:
                inherited = self._records.get(self._spell(base.type)[0])
                if not isinstance(inherited, TypeDefinition) or base.is_virtual_base():
                    raise ValueError(f"its base class {base.type.spelling} is not plain data")
                start = base.get_base_offsetof(record)
                yield from (replace(each, offset_bits=start + each.offset_bits) for each in inherited.fields)
        for each in record.type.get_fields():
            spelled, sizes = self._spell(each.type, f"{name}::{each.spelling}")
            bits = each.get_bitfield_width() if each.is_bitfield() else None
            named = each.spelling.isidentifier() or (bits is not None and not each.spelling)
            if not named or each.type.kind in _REFERENCES or min(sizes, default=1) < 1:
                raise ValueError(f"the member '{each.spelling}' is not a plain C field")
            if (sizes or bits) and (problem := self._value_problem(each)):
                raise ValueError(problem)
            yield Field(
                spelled, each.spelling, sizes, bits, each.get_field_offsetof(), _is_read_only(each.type)
            )

    def _problem(self, cursor: Cursor, spared: list[range]) -> str | None:
        """clang's first error in a declaration, outside the spared parts of it."""
        file, span = file_of(cursor), _span(cursor)
        here = [each for each in self._unit.errors if each.file == file]
        excused = [each for each in here if any(each.offset in part for part in spared)]
        for each in (each for each in here if each.offset in span and each not in excused):
            return each.text if file in _PRECEDENCE else f"{each.text} ({file}:{each.line})"
        explained = excused and cursor.kind in (CursorKind.FUNCTION_DECL, CursorKind.PARM_DECL)
        invalid = not explained and conf.lib.clang_isInvalidDeclaration(cursor)
        return "it uses a declaration that has an error" if invalid else None

    def _value_problem(self, cursor: Cursor) -> str | None:
        """clang gives an enumerator whose value has an error the next number, and goes on."""
        if cursor.kind == CursorKind.ENUM_CONSTANT_DECL and (
            problem := self._problem(cursor.semantic_parent, [])
        ):
            return problem
        used = [each.referenced for each in cursor.walk_preorder() if each.kind == CursorKind.DECL_REF_EXPR]
        return next(filter(None, (self._value_problem(each) for each in used if each != cursor)), None)

    def _guessed_macro(self, text: bytes) -> str | None:
        words = self._unit.guessed_macros.intersection(re.findall(r"\w+", text.decode()))
        return f"the macro {min(words)} is not defined" if words else None

    def _layout_macro(self, record: Cursor) -> str | None:
        """Without its definition, such a macro passes for the name of a struct or a variable."""
        after = self._unit.text(file_of(record))[record.extent.end.offset :].partition(b";")[0].decode()
        guessed = self._unit.guessed_macros
        words = _LAYOUT_MACRO.findall(" ".join([record.spelling, after, *guessed]))
        words += guessed.intersection(re.findall(r"\w+", after))
        unknown = [each for each in words if not re.search(rf"#\s*define\s+{each}\b", self._unit.code)]
        return f"the macro {unknown[0]} is not defined" if unknown else None

    def _attribute(self, alias: Cursor) -> str | None:
        resized = alias.type.get_align() != alias.type.get_canonical().get_align()
        return "an attribute changes its alignment" if resized else None

    def _text(self, cursor: Cursor) -> bytes:
        return self._unit.text(file_of(cursor))[cursor.extent.start.offset : cursor.extent.end.offset]

    def _initialiser(self, cursor: Cursor) -> range:
        """From its = or {. clang's extent leaves out one that has an error."""
        text, start = self._unit.text(file_of(cursor)), cursor.location.offset
        value = re.compile(
            rb"\w*(?:\[[^\]]*\]|[\s\\]|/\*.*?\*/|//.*)*([={](?:\([^()]*\)|'.'|[^,;)])*)"
        ).match(text, start)
        if value is None or cursor.kind in RECORDS:
            return range(0)
        # A default that does not convert is reported at the parameter's name.
        return range(*value.span(0 if cursor.kind == CursorKind.PARM_DECL else 1))

    def _body(self, cursor: Cursor) -> range:
        text, start = self._text(cursor), cursor.extent.start.offset
        return range(start + text.find(b"{") + 1, start + text.rfind(b"}") + 1)


def _span(cursor: Cursor) -> range:
    return range(cursor.extent.start.offset, cursor.extent.end.offset + 1)


def _marks(function: Cursor) -> set[str]:
    """What the prelude makes of __global__ and __device__."""
    return {each.spelling for each in function.get_children() if each.kind == CursorKind.ANNOTATE_ATTR}


def _is_read_only(of: Type) -> bool:
    return bool(of.get_canonical().spelling.startswith("const "))


def _needs_cxx(member: Cursor) -> bool:
    special = (
        member.kind == CursorKind.DESTRUCTOR or member.is_copy_constructor() or member.is_move_constructor()
    )
    return bool(member.is_virtual_method() or (special and not member.is_default_method()))
