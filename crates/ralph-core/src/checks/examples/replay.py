"""replay.py PACKAGE EARLIER SESSION: runs a report's session as a terminal would, and prints what it really gives."""

# It runs on the project's Python, which may be old.
from __future__ import annotations

import contextlib
import doctest
import io
import sys
import traceback

names: dict[str, object] = {"__name__": "__main__"}
with contextlib.suppress(Exception):
    exec(f"import {sys.argv[1]}\nfrom {sys.argv[1]} import *", names)  # noqa: S102 - in the sandbox
for session, shown in ((sys.argv[2], io.StringIO()), (sys.argv[3], sys.stdout)):
    for example in doctest.DocTestParser().get_examples(session):
        with contextlib.redirect_stdout(shown):
            try:
                exec(compile(example.source, "<stdin>", "single", dont_inherit=True), names)  # noqa: S102
            except Exception:  # noqa: BLE001 - a report's error is what is to be seen
                traceback.print_exc(file=shown)
