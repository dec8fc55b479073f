"""other_calls.py MODULE FUNCTION TESTS: calls a function as its file's examples do, and on empty and zero inputs.

Each line of output is `contradicts`, `returns` or `crashes`, the call, and a detail, with tabs between them.
"""

# It runs on the project's Python, which may be old.
from __future__ import annotations

import ast
import contextlib
import copy
import importlib
import inspect
import io
import re
import signal
import sys
import traceback
from collections.abc import Iterator

MOST_CALLS = 8
module, name = importlib.import_module(sys.argv[1]), sys.argv[2]


def arguments(call: str) -> list[object] | None:
    """None unless the text is one call of the function, with literals alone."""
    with contextlib.suppress(SyntaxError, ValueError, TypeError):
        node = ast.parse(call, mode="eval").body
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == name and not node.keywords:
            return [ast.literal_eval(argument) for argument in node.args]
    return None


def calls_in(text: str) -> Iterator[list[object]]:
    for start in re.finditer(rf"\b{name}\(", text):
        rest = text[start.start():start.start() + 400]
        found = (arguments(rest[:end.end()]) for end in re.finditer(r"\)", rest))
        yield from [values for values in found if values is not None][:1]


def written(values: list[object]) -> str:
    return f"{name}({', '.join(map(repr, values))})"


def give_up(*_: object) -> None:
    raise TimeoutError


def result_of(values: list[object]) -> object:
    signal.setitimer(signal.ITIMER_REAL, 1)
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            result = getattr(module, name)(*copy.deepcopy(values))
            return list(result) if inspect.isgenerator(result) else result
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def try_example(values: list[object], shown: str) -> None:
    wanted = ast.literal_eval(shown)
    result = result_of(values)
    if "..." not in shown and result != wanted and repr(result) != shown:
        print("contradicts", written(values), shown, sep="\t")


def try_edge(values: list[object]) -> None:
    try:
        result_of(values)
        print("returns", written(values), "", sep="\t")
    except Exception as error:  # noqa: BLE001 - any crash is what is looked for
        is_meant = (traceback.extract_tb(error.__traceback__)[-1].line or "").startswith(("raise ", "assert "))
        if not is_meant:
            print("crashes", written(values), type(error).__name__, sep="\t")


signal.signal(signal.SIGALRM, give_up)
for call, shown in re.findall(rf">>> ({name}\(.*\))\n[ \t]*(\S.*)", inspect.getsource(module))[:MOST_CALLS]:
    given = arguments(call)
    if given is not None:
        with contextlib.suppress(Exception):
            try_example(given, shown.strip())
first: list[object] = next(calls_in(sys.argv[3]), [])
for at, value in enumerate(first[:MOST_CALLS]):
    if isinstance(value, (list, tuple, dict, set, str, int)):
        try_edge([*first[:at], type(value)(), *first[at + 1:]])
