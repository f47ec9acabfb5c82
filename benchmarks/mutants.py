"""Small deliberate faults in a source file, for `mutations.py` to try.

The kinds are mutmut's. mutmut itself leaves out constants and decorated functions, and so the
privacy floors and every registered check.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import libcst as cst
from libcst.metadata import MetadataWrapper, PositionProvider


def _both_ways(*pairs: tuple[str, str]) -> dict[str, str]:
    return dict(pairs) | {second: first for first, second in pairs}


OPERATORS = _both_ways(
    ("<", "<="),
    (">", ">="),
    ("==", "!="),
    ("is", "is not"),
    ("in", "not in"),
    ("and", "or"),
    ("&", "|"),
    ("&=", "|="),
    ("+", "-"),
    ("+=", "-="),
    ("*", "/"),
    ("*=", "/="),
) | {"//": "/", "%": "/", "**": "*"}
KEYWORDS = _both_ways(("True", "False"), ("break", "continue"))
FUNCTIONS = _both_ways(("min", "max"), ("minimum", "maximum"), ("argmin", "argmax"), ("any", "all"))


@dataclass(frozen=True)
class Mutant:
    path: Path  # from the root of the checkout
    start: int  # the characters that are replaced
    end: int
    new: str
    statement: range | None = None  # the lines that a test must reach; without them, all tests run
    in_kernel: bool = False  # coverage does not see into what numba compiles

    def apply(self, source: str) -> str:
        return source[: self.start] + self.new + source[self.end :]

    def describe(self, source: str) -> str:
        """file:line, and the whole line before and after."""
        line = source.count("\n", 0, self.start) + 1
        before = source[: self.start].rpartition("\n")[2]
        after = source[self.end :].partition("\n")[0]
        old = " ".join((before + source[self.start : self.end] + after).split())
        new = " ".join((before + self.new + after).split())
        return f"{self.path}:{line}, {old} → {new}"


def replacing(root: Path, path: Path, old: str, new: str) -> Mutant:
    """The mutant that replaces a text, which must occur in the file exactly once."""
    source = (root / path).read_text(encoding="utf-8")
    if source.count(old) != 1:
        raise LookupError(f"{path} has {old!r} {source.count(old)} times, and not once")
    start = source.index(old)
    return Mutant(path, start, start + len(old), new)


def all_in(root: Path, path: Path) -> list[Mutant]:
    """Every mutant of a file. Strings and annotations are left alone."""
    source = (root / path).read_text(encoding="utf-8")
    wrapper = MetadataWrapper(cst.parse_module(source))
    spans = wrapper.resolve(PositionProvider)
    line_starts = [0, *accumulate(len(line) + 1 for line in source.split("\n"))]

    def characters(node: cst.CSTNode) -> slice:
        start = spans[node].start
        end = spans[node].end
        return slice(
            line_starts[start.line - 1] + start.column, line_starts[end.line - 1] + end.column
        )

    def walk(node: cst.CSTNode, statement: range, in_kernel: bool) -> Iterator[Mutant]:
        if isinstance(node, cst.Annotation):
            return
        if isinstance(node, cst.SimpleStatementLine):
            statement = range(spans[node].start.line, spans[node].end.line + 1)
        elif isinstance(getattr(node, "body", None), cst.IndentedBlock):
            statement = range(spans[node].start.line, spans[node.body].start.line)  # its header
        if isinstance(node, cst.FunctionDef):
            in_kernel |= any("jit" in source[characters(mark)] for mark in node.decorators)

        for target, template in _changes(node, source[characters(node)]):
            span = characters(target)
            new = template.format(old=source[span])
            yield Mutant(path, span.start, span.stop, new, statement, in_kernel)
        for child in node.children:
            yield from walk(child, statement, in_kernel)

    return list(walk(wrapper.module, range(0), in_kernel=False))


def _changes(node: cst.CSTNode, text: str) -> Iterator[tuple[cst.CSTNode, str]]:
    """The node or a part of it, and what to put there. `{old}` stands for what is there."""
    match node:
        case cst.BaseBinaryOp() | cst.BaseBooleanOp() | cst.BaseCompOp() | cst.BaseAugOp():
            if text in OPERATORS:
                yield node, OPERATORS[text]
        case cst.Integer() | cst.Float():
            yield node, repr(node.evaluated_value + 1)
        case cst.Name() | cst.Break() | cst.Continue() if text in KEYWORDS:
            yield node, KEYWORDS[text]
        case cst.Not() | cst.Minus() | cst.BitInvert():
            yield node, ""
        case cst.Call(func=cst.Name() as name) | cst.Call(func=cst.Attribute(attr=name)):
            if name.value in FUNCTIONS:
                yield name, FUNCTIONS[name.value]
        case cst.If(test=cst.Name(value="TYPE_CHECKING")):
            pass
        case cst.If() | cst.IfExp() | cst.CompIf():
            # Other conditions have an operator, which is mutated in its turn.
            if not isinstance(node.test, cst.Comparison | cst.UnaryOperation):
                yield node.test, "not ({old})"
        case cst.Expr(value=cst.Call()):
            yield node, "pass"
        case cst.Expr(value=cst.Yield()):
            yield node, "yield from ()"  # so that the function stays a generator
