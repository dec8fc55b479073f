#!/usr/bin/env python3
"""Measures Ralph's time, memory and --parallel scaling on scripted servers. Linux only; needs a release build."""

import json
import os
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from http.server import ThreadingHTTPServer
from pathlib import Path

from scripted_server import Erratic, Handler

RALPH = Path(__file__).resolve().parent.parent / "target/release/ralph"
IDENTITY = {f"GIT_{role}_{part}": "ralph" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}


@dataclass
class Measured:
    """Times are in milliseconds and memory in megabytes; the lists have an entry for each iteration."""

    first_request: float = 0
    peak_memory: float = 0
    candidates: int = 0
    times: list[float] = field(default_factory=list)
    memory: list[float] = field(default_factory=list)


def git(project: Path, *arguments: str) -> None:
    subprocess.run(["git", "-c", "gc.auto=0", *arguments], cwd=project, check=True, capture_output=True)


def make_project(folder: Path, files: Iterator[tuple[str, str]]) -> Path:
    project = folder / "project"
    for name, text in files:
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)
    for command in (["init"], ["add", "-A"], ["commit", "-qm", "Start"], ["repack", "-adq"]):
        git(project, *command)
    return project


def megabytes(process: int, key: str) -> float:
    return int(Path(f"/proc/{process}/status").read_text().split(f"{key}:")[1].split()[0]) / 1024


def measure(project: Path, url: str, *flags: str) -> Measured:
    """An iteration runs from one step to the next, less the checks, which are the user's."""
    measured, began, last_step, checking = Measured(), time.time() * 1000, 0, 0
    command = [str(RALPH), "--as-daemon", "start", "--server", url, *flags]
    variables = os.environ | {"XDG_DATA_HOME": str(project.parent / "data")}
    with subprocess.Popen(command, cwd=project, env=variables, stdout=subprocess.PIPE, text=True) as daemon:
        for record in map(json.loads, daemon.stdout or []):
            if record["event"] == "prompt":
                measured.first_request = measured.first_request or record["time"] - began
                measured.candidates += record["purpose"] == "code"
            elif record["event"] == "check":
                checking += record["millis"]
            elif record["event"] == "step":
                if last_step:
                    measured.times.append(record["time"] - last_step - checking)
                    measured.memory.append(megabytes(daemon.pid, "VmRSS"))
                last_step, checking = record["time"], 0
                measured.peak_memory = megabytes(daemon.pid, "VmHWM")
    if daemon.returncode:
        raise SystemExit(f"the run ended with status {daemon.returncode}")
    return measured


def long_run(folder: Path, url: str) -> None:
    files = {"intent.md": "`count.sh` prints a high number.\n", "count.sh": "echo 0\n", "score.sh": "bash count.sh\n"}
    flags = ["--score", "bash score.sh", "--target", "301", "--max-iterations", "301"]
    run = measure(make_project(folder, iter(files.items())), url, *flags)
    print(f"First request after {run.first_request:.0f} ms\n\n| Iterations | Median own time | Memory |\n|---|---|---|")
    for start in range(0, 300, 50):
        own = statistics.median(run.times[start : start + 50])
        print(f"| {start + 1}-{start + 50} | {own:.0f} ms | {run.memory[start + 49]:.1f} MB |")


def many_files(count: int, scripts: int = 8) -> Iterator[tuple[str, str]]:
    numbers = range(1, scripts + 1)
    items = (f"- `s{n}.sh` prints its number.\n\n  ```\n  $ bash s{n}.sh\n  {n}\n  ```\n" for n in numbers)
    yield "intent.md", "# Scripts\n\n## Requirements\n\n" + "".join(items)
    for n in range(count):
        body = "".join(f"task_{n}_{part}() {{\n    echo \"part {part} of $1\"\n}}\n\n" for part in range(12))
        yield f"lib/group{n // 100}/module{n}.sh", body


def git_status(project: Path) -> float:
    began = time.perf_counter()
    git(project, "status")
    return (time.perf_counter() - began) * 1000


def large_project(folder: Path, url: str, count: int) -> None:
    project = make_project(folder, many_files(count))
    status = statistics.median(git_status(project) for _ in range(7))
    run = measure(project, url)
    own = statistics.median(run.times)
    print(f"| {count:,} | {own:.0f} ms | {status:.0f} ms | {run.first_request / 1000:.1f} s | {run.peak_memory:.0f} MB |")


def lanes(folder: Path, url: str, count: int) -> None:
    project, began = make_project(folder, many_files(0, scripts=20)), time.perf_counter()
    run = measure(project, url, "--parallel", str(count), "--max-iterations", "200")
    print(f"| {count} | {time.perf_counter() - began:.0f} s | {run.candidates} |")


def serve(handler: type[Handler]) -> str:
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def main() -> None:
    os.environ.update(IDENTITY)
    url = serve(Handler)
    with tempfile.TemporaryDirectory() as folder:
        long_run(Path(folder), url)
    print("\n| Files | Median own time | `git status` | First request | Peak memory |\n|---|---|---|---|---|")
    for count in (5000, 50_000):
        with tempfile.TemporaryDirectory() as folder:
            large_project(Path(folder), url, count)
    print("\n| `--parallel` | Time | Candidates begun |\n|---|---|---|")
    for count in (1, 2, 4, 8):
        with tempfile.TemporaryDirectory() as folder:
            lanes(Path(folder), serve(Erratic), count)


if __name__ == "__main__":
    main()
