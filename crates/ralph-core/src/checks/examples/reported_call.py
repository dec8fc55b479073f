"""reported_call.py MODULE CALL [VALUE...]: makes a call that a report states, and prints JSON as its last line.

`result` says what the call did. `others` are the values that are literals, and that the call did not give.
"""

# It runs on the project's Python, which may be old.
from __future__ import annotations

import ast
import contextlib
import importlib
import json
import signal
import sys

SECONDS = 2


def give_up(*_: object) -> None:
    raise TimeoutError


names: dict[str, object] = vars(importlib.import_module(sys.argv[1]))
call = compile(sys.argv[2], "<report>", "eval")
# A signature such as f(n) is no call.
if any(name not in names and name not in dir(__builtins__) for name in call.co_names):
    sys.exit(1)
signal.signal(signal.SIGALRM, give_up)
signal.alarm(SECONDS)
value: object = object()
try:
    value = eval(call, names)
    result = f"gives `{value!r}`"
except TimeoutError:
    result = "never returns"
except Exception as error:  # noqa: BLE001 - any error is a result
    result = f"raises {type(error).__name__}: {error}"
signal.alarm(0)
others: list[str] = []
for text in sys.argv[3:]:
    with contextlib.suppress(SyntaxError, ValueError, TypeError):
        if ast.literal_eval(text) != value and text not in others:
            others.append(text)
print("\n" + json.dumps({"result": result[:400], "others": others}))
