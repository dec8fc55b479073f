#!/usr/bin/env python3
"""overhead.py [JOB...]: measures Ralph's own costs on scripted servers. Linux only; needs a release build."""

import itertools
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from http.server import ThreadingHTTPServer
from pathlib import Path
from typing import Any

from scripted_server import Caller, Erratic, Fixer, Handler, Slow, WrongAtFirst

RALPH = os.environ.get("RALPH", str(Path(__file__).resolve().parent.parent / "target/release/ralph"))
IDENTITY = {f"GIT_{role}_{part}": "ralph" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}
Record = dict[str, Any]


@dataclass
class Measured:
    """One run's events. Each also has `after`, the milliseconds since the start, and `memory`, the peak in megabytes."""

    records: list[Record]

    def all(self, event: str) -> list[Record]:
        return [record for record in self.records if record["event"] == event]

    def own_times(self) -> list[float]:
        """From each step to the next, less the checks, which are the user's."""
        spans, checks = itertools.pairwise(step["after"] for step in self.all("step")), self.all("check")
        return [end - start - sum(c["millis"] for c in checks if start < c["after"] <= end) for start, end in spans]

    def peak_memory(self) -> float:
        return float(max(record["memory"] for record in self.records))


def make_project(folder: Path, files: dict[str, str]) -> Path:
    project = folder / "project"
    for name, text in files.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)
    seconds_of(project, "git init && git add -A && git -c gc.auto=0 commit -qm Start && git repack -adq && sync")
    return project


def seconds_of(project: Path, script: str) -> float:
    began = time.perf_counter()
    subprocess.run(["bash", "-c", script], cwd=project, check=True, capture_output=True)
    return time.perf_counter() - began


def peak_megabytes(process: int) -> float:
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())
    return int(found[1]) / 1024 if found else 0


def serve(handler: type[Handler]) -> str:
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def measure(project: Path, *flags: str, handler: type[Handler] = Handler) -> Measured:
    command, began = [RALPH, "--as-daemon", "start", "--server", serve(handler), *flags], time.time() * 1000
    variables = os.environ | {"XDG_DATA_HOME": str(project.parent / "data")}
    with subprocess.Popen(command, cwd=project, env=variables, stdout=subprocess.PIPE, text=True) as daemon:
        records = map(json.loads, daemon.stdout or [])
        run = Measured([r | {"after": r["time"] - began, "memory": peak_megabytes(daemon.pid)} for r in records])
    if daemon.returncode not in (0, 3):
        raise SystemExit(f"the run ended with status {daemon.returncode}: {run.records[-2:]}")
    return run


def intent(numbers: range, before: str = "") -> str:
    items = (f"- `s{n}.sh` prints its number.\n\n  ```\n  $ {before}bash s{n}.sh\n  {n}\n  ```\n" for n in numbers)
    return f"# Scripts from {numbers[0]}\n\n## Requirements\n\n" + "".join(items)


def suite_seconds(folder: Path, seconds: int) -> str:
    given = {"intent.md": intent(range(1, 2)), "ralph.toml": f"test = 'sleep {seconds}'\n"}
    run = measure(make_project(folder, given), handler=WrongAtFirst)
    runs = sum(check["name"] == "tests" for check in run.all("check"))
    ahead = sum(prompt["purpose"] == "code" for prompt in run.all("prompt")) - len(run.all("gate"))
    return f"it runs {runs} times for two candidates, one rejected; {ahead} more written meanwhile"


def modules(count: int) -> dict[str, str]:
    function = 'task_{0}_{1}() {{\n    echo "part {1} of $1"\n}}\n\n'
    return {f"lib/group{n // 100}/module{n}.sh": "".join(function.format(n, p) for p in range(12)) for n in range(count)}


def turns(folder: Path, count: int) -> str:
    project = make_project(folder, modules(count) | {"intent.md": intent(range(1, 2)), "s1.sh": "echo 16\n"})
    run = measure(project, handler=Caller)
    spans = itertools.pairwise(reply["after"] for reply in run.all("reply"))
    calls = list(zip((call["tool"] for call in run.all("call")), spans))
    times = {tool: statistics.median(b - a for name, (a, b) in calls if name == tool) for tool in ("read", "edit", "run")}
    return ", ".join(f"{tool} {millis:.0f} ms" for tool, millis in times.items()) + f"; {run.peak_memory():.0f} MB"


def queue_jobs(folder: Path, jobs: int) -> str:
    project = make_project(folder, {f"intent{n}.md": intent(range(n, n + 1)) for n in range(1, 9)})
    ralph = f"XDG_DATA_HOME={folder}/data {RALPH}"
    took = seconds_of(project, f"{ralph} queue add *.md && {ralph} queue start --jobs {jobs} --server {serve(Slow)}")
    return f"{took:.1f} s for eight intents"


def files(folder: Path, count: int) -> str:
    project = make_project(folder, modules(count) | {"intent.md": intent(range(1, 9)), "intent2.md": intent(range(9, 10))})
    status = statistics.median(seconds_of(project, "git status") for _ in range(5))
    first, second = measure(project), measure(project, "intent2.md")
    waits = [run.all("prompt")[0]["after"] / 1000 for run in (first, second)]
    return (
        f"an iteration {statistics.median(first.own_times()):.0f} ms (`git status` {status * 1000:.0f} ms); "
        f"first request after {waits[0]:.1f} s, on a second run {waits[1]:.1f} s; {first.peak_memory():.0f} MB"
    )


def requirements(folder: Path, count: int) -> str:
    python, written = "python3 -c 'import json' && ", {f"s{n}.sh": f"echo {n}\n" for n in range(1, count)}
    project = make_project(folder, written | {"intent.md": intent(range(1, count + 1), python)})
    bare = seconds_of(project, "\n".join(f"{python}bash {name}" for name in written))
    run = measure(project, "--max-iterations", "1")
    gate = run.all("gate")[0]["after"]
    took = (gate - max(reply["after"] for reply in run.all("reply") if reply["after"] < gate)) / 1000
    return f"the gate takes {took:.1f} s, {took / bare:.1f} times its bare commands"


def processor_seconds(work: Callable[[], object]) -> str:
    """Of Ralph and all its checks."""
    before = os.times()
    work()
    after = os.times()
    seconds = after.children_user + after.children_system - before.children_user - before.children_system
    return f"{seconds:.2f} s of processor time"


def whole_run(folder: Path, count: int) -> str:
    project = make_project(folder, {"intent.md": intent(range(1, count + 1))})
    return processor_seconds(lambda: measure(project))


def merge_all(folder: Path, count: int) -> str:
    intents = {f"intent{n}.md": intent(range(n, n + 1)) for n in range(1, count + 1)}
    project = make_project(folder, intents)
    for name in intents:
        measure(project, name)
    return processor_seconds(lambda: seconds_of(project, f"XDG_DATA_HOME={folder}/data {RALPH} merge --all"))


def file_megabytes(folder: Path, size: int) -> str:
    data = "".join(os.urandom(1 << 19).hex() for _ in range(size))
    run = measure(make_project(folder, {"intent.md": intent(range(1, 3)), "data.txt": data}))
    return f"{run.peak_memory():.0f} MB of memory"


def fix_among_files(folder: Path, count: int) -> str:
    body = "def total_{0}(rows):\n    result = 0\n    for row in rows[1:]:\n        result += row * {0}\n    return result\n"
    report = "# Wrong total\n\n`total_7([1, 2])` gives 14. It should give 21.\n"
    project = make_project(folder, {f"sums/part_{n}.py": body.format(n) for n in range(count)} | {"intent.md": report})
    asked = measure(project, "--max-iterations", "1", handler=Fixer).all("prompt")
    return f"the coder's prompt has {next(p['tokens'] for p in asked if p['purpose'] == 'code')} tokens"


def iterations(folder: Path, count: int) -> str:
    given = {"intent.md": "`count.sh` prints a high number.\n", "count.sh": "echo 0\n", "score.sh": "bash count.sh\n"}
    flags = ["--score", "bash score.sh", "--target", str(count), "--max-iterations", str(count)]
    run = measure(make_project(folder, given), *flags)
    return f"the last take {statistics.median(run.own_times()[-20:]):.0f} ms each; {run.peak_memory():.0f} MB"


def parallel(folder: Path, count: int) -> str:
    project = make_project(folder, {"intent.md": intent(range(1, 21))})
    run = measure(project, "--parallel", str(count), "--max-iterations", "200", handler=Erratic)
    return f"{run.records[-1]['after'] / 1000:.0f} s for 20 scripts"


JOBS: dict[Callable[[Path, int], str], tuple[int, int]] = {
    suite_seconds: (6, 60),
    files: (5000, 50_000),
    turns: (5000, 50_000),
    queue_jobs: (1, 4),
    requirements: (50, 500),
    whole_run: (3, 30),
    merge_all: (3, 30),
    file_megabytes: (20, 200),
    fix_among_files: (30, 300),
    iterations: (30, 300),
    parallel: (1, 4),
}


def main() -> None:
    os.environ.update(IDENTITY)
    chosen = [job for job in JOBS if job.__name__ in sys.argv[1:]] or JOBS
    for job in chosen:
        for size in JOBS[job]:
            with tempfile.TemporaryDirectory() as folder:
                print(f"{job.__name__} {size:,}: {job(Path(folder), size)}", flush=True)


if __name__ == "__main__":
    main()
