#!/usr/bin/env python3
"""Measures the page of `ralph ui` with 200 unmerged runs, a log of 100,000 events and a diff of 5,000 lines.

It works only on Linux. It needs a release build, and the Chromium and Playwright that scripts/test installs.
"""

import itertools
import json
import os
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from overhead import GIT_IDENTITY, RALPH, intent_for_scripts, make_project, read_peak_megabytes
from scripted_server import InstantModel, Json, ToolCallingModel, serve_in_background, tool_calls

RUNS = 200
EVENTS = 100_000
DIFF_LINES = 5_000
TICKS = 30
LARGE_INTENT = "# Large\n\nAdd `large.py`.\n\n## Examples\n\n```\n$ python3 large.py\n1\n```\n"


class LargeModel(ToolCallingModel):
    """Writes `large.py`. Asked to tick, it runs a numbered command every third of a second, and then asks a question."""

    def reply_message(self, request: Json, prompt: str) -> Json:
        if self.purpose != "code":
            return super().reply_message(request, prompt)
        if "Tick" not in prompt:
            functions = (f'def part_{n}(text):\n    return f"{{text}}" * {n}\n' for n in range(DIFF_LINES // 2))
            content = "".join(functions) + "print(1)\n"
            return tool_calls([("write", {"path": "large.py", "content": content}), ("submit", {"summary": "Add it"})])
        time.sleep(0.33)
        turn = sum(message["role"] == "assistant" for message in request["messages"])
        if turn < TICKS:
            return tool_calls([("run", {"command": f"echo tick-{turn}-"})])
        return tool_calls([("ask", {"question": "Was that tick-last-?"})])


def ralph(*words: str) -> None:
    subprocess.run([RALPH, *words], check=False, capture_output=True)


def prepare(folder: Path, server: str) -> Path:
    """Makes the runs, and returns the log of the large one."""
    intents = {f"intent{n}.md": intent_for_scripts(3 * n, 3 * n + 2) for n in range(1, RUNS)}
    os.chdir(make_project(folder, intents | {"large.md": LARGE_INTENT, "README.md": "Scripts\n"}))
    ralph("queue", "add", *intents)
    ralph("queue", "start", "--jobs", "2", "--server", serve_in_background(InstantModel))
    ralph("start", "large.md", "--server", server)
    log = Path(".git/ralph/runs/large/events.jsonl")
    # The lines of a small run are of a usual size. Those of the large run hold the whole file.
    small_log = next(path for path in log.parent.parent.glob("*/events.jsonl") if path != log)
    filler = itertools.islice(itertools.cycle(small_log.read_text().splitlines(keepends=True)), EVENTS)
    log.write_text("".join(filler) + log.read_text())
    runs = json.loads(subprocess.check_output([RALPH, "runs", "--json"]))
    done = sum(run["status"] == "done" for run in runs)
    print(f"{len(runs)} runs, {done} of them done; the log has {log.stat().st_size >> 20} MB", flush=True)
    return log


def in_browser(url: str, server: str) -> Json:
    cache = Path(os.environ.get("RALPH_DEV_CACHE", Path.home() / ".cache/ralph-dev"))
    variables = {"NODE_PATH": str(cache / "node/node_modules"), "CHROMIUM": shutil.which("chromium") or ""}
    revise = [RALPH, "revise", "Tick.", "--run", "large", "--detach", "--server", server]
    command = ["node", str(Path(__file__).resolve().with_suffix(".cjs")), url, *revise]
    result: Json = json.loads(subprocess.check_output(command, env=os.environ | variables))
    return result


def delays(log: Path, seen: dict[str, int]) -> list[int]:
    """The milliseconds from the first event that has each tick, until the page showed it."""
    logged: dict[str, int] = {}
    for line in log.read_text().splitlines()[EVENTS:]:
        for tick in re.findall(r"tick-\w+-", line):
            logged.setdefault(tick, json.loads(line)["time"])
    return [shown - logged[tick] for tick, shown in seen.items()]


def report(name: str, millis: list[int]) -> None:
    print(f"{name}: median {statistics.median(millis):.0f} ms, at most {max(millis)} ms, of {len(millis)}")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(GIT_IDENTITY, XDG_DATA_HOME=f"{folder}/data")
        server = serve_in_background(LargeModel)
        log = prepare(Path(folder), server)
        with subprocess.Popen([RALPH, "ui", "--no-open"], stdout=subprocess.PIPE, text=True) as ui:
            try:
                measured = in_browser(next(iter(ui.stdout or [])).strip(), server)
                peak = read_peak_megabytes(ui.pid)
            finally:
                ui.kill()
        print(f"the unfolded diff has {measured['diffLines']} lines")
        for name, millis in measured["opening"].items():
            report(name, millis)
        report("an event reaches the page", delays(log, measured["ticks"]))
        ended = json.loads(log.read_text().splitlines()[-1])["time"]
        print(f"the run's end reaches the page: {measured['ended'] - ended} ms")
        print(f"the server's peak memory: {peak:.0f} MB")


if __name__ == "__main__":
    main()
