"""Loaded as sitecustomize: lists the project's functions that a reproduction runs, apart from those that imports run."""

# It runs on the project's Python, which may be old.
from __future__ import annotations

import os
import sys
from types import FrameType

_root = os.getcwd() + os.sep
_seen: set[tuple[str, str]] = set()
_importing = 0


def _note(frame: FrameType, event: str, _: object) -> None:
    global _importing
    code = frame.f_code
    if code.co_name == "_find_and_load":
        _importing += {"call": 1, "return": -1}.get(event, 0)
    elif event == "call" and not _importing and code.co_filename.startswith(_root):
        place = (code.co_filename[len(_root):], code.co_name)
        if place not in _seen:
            _seen.add(place)
            # At once, since a reproduction may hang or crash.
            with open(os.path.join(os.environ["TMPDIR"], "ran"), "a") as listing:
                listing.write("\t".join(place) + "\n")


sys.setprofile(_note)
