"""Runs pip, but lets it start no program. A build would run a package's code with network access."""

import runpy
import sys

PROCESS_EVENTS = ("subprocess.Popen", "os.exec", "os.posix_spawn", "os.spawn", "os.system")


def refuse_processes(event: str, _arguments: object) -> None:
    if event in PROCESS_EVENTS:
        raise PermissionError("a package must be built, and Ralph runs no code during an install")


sys.addaudithook(refuse_processes)
runpy.run_module("pip", run_name="__main__", alter_sys=True)
