"""Runs pip so that it can start no program. A build would run a package's code, with the network."""

import runpy
import sys

STARTS = ("subprocess.Popen", "os.exec", "os.posix_spawn", "os.spawn", "os.system")


def refuse(event: str, _arguments: object) -> None:
    if event in STARTS:
        raise PermissionError("a package must be built, and Ralph runs no code during an install")


sys.addaudithook(refuse)
runpy.run_module("pip", run_name="__main__", alter_sys=True)
