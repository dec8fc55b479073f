#!/usr/bin/env python3
"""Measures Ralph's own costs on scripted servers. Usage: overhead.py [JOB...]

Each job runs at two sizes, to show how its cost grows.
It works only on Linux, and needs a release build.
"""

import itertools
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from scripted_server import (
    ErraticModel,
    InstantModel,
    Json,
    SlowModel,
    TestOnlyModel,
    ToolCallingModel,
    WrongAtFirstModel,
    serve_in_background,
)

RALPH = os.environ.get("RALPH", str(Path(__file__).resolve().parent.parent / "target/release/ralph"))
GIT_IDENTITY = {f"GIT_{role}_{part}": "ralph" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}
EXIT_DONE = 0
EXIT_LIMIT = 3


@dataclass
class MeasuredRun:
    """One run's events. Each has two more keys: `elapsed` in milliseconds, and `peak_megabytes` so far."""

    records: list[Json]

    def events(self, kind: str) -> list[Json]:
        return [record for record in self.records if record["event"] == kind]

    def times(self, kind: str) -> list[float]:
        return [record["elapsed"] for record in self.events(kind)]

    def own_millis_per_step(self) -> list[float]:
        """The time from each step to the next. The checks are not counted, since their cost is the project's."""
        checks = self.events("check")
        own_millis = []
        for start, end in itertools.pairwise(self.times("step")):
            checking = sum(check["millis"] for check in checks if start < check["elapsed"] <= end)
            own_millis.append(end - start - checking)
        return own_millis

    def peak_megabytes(self) -> float:
        return float(max(record["peak_megabytes"] for record in self.records))


def make_project(folder: Path, files: dict[str, str]) -> Path:
    """Makes a repository with these files in one commit."""
    project = folder / "project"
    for name, text in files.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)
    time_script(project, "git init && git add -A && git -c gc.auto=0 commit -qm Start && git repack -adq && sync")
    return project


def time_script(project: Path, script: str) -> float:
    """Runs a shell script, and returns the seconds that it took."""
    began = time.perf_counter()
    subprocess.run(["bash", "-c", script], cwd=project, check=True, capture_output=True)
    return time.perf_counter() - began


def read_peak_megabytes(pid: int) -> float:
    kilobytes = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(kilobytes[1]) / 1024 if kilobytes else 0


def measure_run(project: Path, *flags: str, model: type[InstantModel] = InstantModel) -> MeasuredRun:
    # With --as-daemon, this process does the run itself and prints its events as JSON.
    command = [RALPH, "--as-daemon", "start", "--server", serve_in_background(model), *flags]
    variables = os.environ | {"XDG_DATA_HOME": str(project.parent / "data")}
    began = time.time() * 1000
    records = []
    with subprocess.Popen(command, cwd=project, env=variables, stdout=subprocess.PIPE, text=True) as daemon:
        for line in daemon.stdout or []:
            record = json.loads(line)
            record["elapsed"] = record["time"] - began
            record["peak_megabytes"] = read_peak_megabytes(daemon.pid)
            records.append(record)
    if daemon.returncode not in (EXIT_DONE, EXIT_LIMIT):
        raise SystemExit(f"the run ended with status {daemon.returncode}: {records[-2:]}")
    return MeasuredRun(records)


def measure_processor_time(work: Callable[[], object]) -> str:
    """The processor time of all processes that `work` starts: Ralph, and its checks."""
    before = os.times()
    work()
    after = os.times()
    seconds = after.children_user + after.children_system - before.children_user - before.children_system
    return f"{seconds:.2f} s of processor time"


def intent_for_scripts(first: int, last: int, command_prefix: str = "") -> str:
    """An intent that asks for the scripts `s{first}.sh` to `s{last}.sh`, each with an example."""
    text = f"# Scripts from {first}\n\n## Requirements\n\n"
    for n in range(first, last + 1):
        text += f"- `s{n}.sh` prints its number.\n\n  ```\n  $ {command_prefix}bash s{n}.sh\n  {n}\n  ```\n"
    return text


def separate_intents(count: int) -> dict[str, str]:
    """Files with one intent each."""
    return {f"intent{n}.md": intent_for_scripts(n, n) for n in range(1, count + 1)}


def filler_modules(count: int) -> dict[str, str]:
    """Source files that no intent is about. They only make a project large."""
    modules = {}
    for n in range(count):
        functions = (f'task_{n}_{part}() {{\n    echo "part {part} of $1"\n}}\n\n' for part in range(12))
        modules[f"lib/group{n // 100}/module{n}.sh"] = "".join(functions)
    return modules


def suite_seconds(folder: Path, seconds: int) -> str:
    """How often a slow test suite is run."""
    project = make_project(folder, {"intent.md": intent_for_scripts(1, 1), "ralph.toml": f"test = 'sleep {seconds}'\n"})
    run = measure_run(project, model=WrongAtFirstModel)
    suite_runs = sum(check["name"] == "tests" for check in run.events("check"))
    requests_for_code = sum(prompt["purpose"] == "code" for prompt in run.events("prompt"))
    never_gated = requests_for_code - len(run.events("gate"))
    return f"it runs {suite_runs} times for two candidates, one rejected; {never_gated} more written meanwhile"


def turns(folder: Path, file_count: int) -> str:
    """The time of one call of each tool, in a project with this many files."""
    task = {"intent.md": intent_for_scripts(1, 1), "s1.sh": "echo 16\n"}
    run = measure_run(make_project(folder, filler_modules(file_count) | task), model=ToolCallingModel)
    millis: dict[str, list[float]] = {}
    for call, (start, end) in zip(run.events("call"), itertools.pairwise(run.times("reply"))):
        millis.setdefault(call["tool"], []).append(end - start)
    medians = (f"{tool} {statistics.median(millis[tool]):.0f} ms" for tool in ("read", "edit", "run"))
    return f"{', '.join(medians)}; {run.peak_megabytes():.0f} MB"


def queue_jobs(folder: Path, jobs: int) -> str:
    """The time of a queue that works on this many runs at once."""
    project = make_project(folder, separate_intents(8))
    ralph = f"XDG_DATA_HOME={folder}/data {RALPH}"
    server = serve_in_background(SlowModel)
    seconds = time_script(project, f"{ralph} queue add *.md && {ralph} queue start --jobs {jobs} --server {server}")
    return f"{seconds:.1f} s for eight intents"


def files(folder: Path, count: int) -> str:
    """The time to start, and the time of an iteration, in a project with this many files."""
    intents = {"intent.md": intent_for_scripts(1, 8), "intent2.md": intent_for_scripts(9, 9)}
    project = make_project(folder, filler_modules(count) | intents)
    git_status_millis = 1000 * statistics.median(time_script(project, "git status") for _ in range(5))
    first_run = measure_run(project)
    second_run = measure_run(project, "intent2.md")
    iteration_millis = statistics.median(first_run.own_millis_per_step())
    first_wait = first_run.times("prompt")[0] / 1000
    second_wait = second_run.times("prompt")[0] / 1000
    return (
        f"an iteration {iteration_millis:.0f} ms (`git status` {git_status_millis:.0f} ms); "
        f"first request after {first_wait:.1f} s, on a second run {second_wait:.1f} s; "
        f"{first_run.peak_megabytes():.0f} MB"
    )


def requirements(folder: Path, count: int) -> str:
    """The time of the gate with this many examples, of which all but the last pass already."""
    start_python = "python3 -c 'import json' && "
    scripts = {f"s{n}.sh": f"echo {n}\n" for n in range(1, count)}
    project = make_project(folder, scripts | {"intent.md": intent_for_scripts(1, count, start_python)})
    bare_seconds = time_script(project, "\n".join(f"{start_python}bash {name}" for name in scripts))
    run = measure_run(project, "--max-iterations", "1")
    gate_ended = run.times("gate")[0]
    gate_began = max(reply for reply in run.times("reply") if reply < gate_ended)
    seconds = (gate_ended - gate_began) / 1000
    return f"the gate takes {seconds:.1f} s, {seconds / bare_seconds:.1f} times its bare commands"


def whole_run(folder: Path, requirement_count: int) -> str:
    project = make_project(folder, {"intent.md": intent_for_scripts(1, requirement_count)})
    return measure_processor_time(lambda: measure_run(project))


def merge_all(folder: Path, run_count: int) -> str:
    intents = separate_intents(run_count)
    project = make_project(folder, intents)
    for name in intents:
        measure_run(project, name)
    return measure_processor_time(lambda: time_script(project, f"XDG_DATA_HOME={folder}/data {RALPH} merge --all"))


def file_megabytes(folder: Path, size: int) -> str:
    """The memory of a run in a project with one file of this size."""
    data = "".join(os.urandom(1 << 19).hex() for _ in range(size))
    run = measure_run(make_project(folder, {"intent.md": intent_for_scripts(1, 2), "data.txt": data}))
    return f"{run.peak_megabytes():.0f} MB of memory"


FAULTY_TOTAL = """def total_{n}(rows):
    result = 0
    for row in rows[1:]:
        result += row * {n}
    return result
"""


def fix_among_files(folder: Path, count: int) -> str:
    """The size of the prompt for a fix, in a project with this many similar files."""
    modules = {f"sums/part_{n}.py": FAULTY_TOTAL.format(n=n) for n in range(count)}
    bug_report = "# Wrong total\n\n`total_7([1, 2])` gives 14. It should give 21.\n"
    project = make_project(folder, modules | {"intent.md": bug_report})
    run = measure_run(project, "--max-iterations", "1", model=TestOnlyModel)
    tokens = next(prompt["tokens"] for prompt in run.events("prompt") if prompt["purpose"] == "code")
    return f"the coder's prompt has {tokens} tokens"


def iterations(folder: Path, count: int) -> str:
    """The time of an iteration at the end of a run with this many."""
    task = {"intent.md": "`count.sh` prints a high number.\n", "count.sh": "echo 0\n", "score.sh": "bash count.sh\n"}
    flags = ["--score", "bash score.sh", "--target", str(count), "--max-iterations", str(count)]
    run = measure_run(make_project(folder, task), *flags)
    millis = statistics.median(run.own_millis_per_step()[-20:])
    return f"the last take {millis:.0f} ms each; {run.peak_megabytes():.0f} MB"


def parallel(folder: Path, count: int) -> str:
    """The time of a run with this many attempts at once, on a model that is often wrong."""
    project = make_project(folder, {"intent.md": intent_for_scripts(1, 20)})
    run = measure_run(project, "--parallel", str(count), "--max-iterations", "200", model=ErraticModel)
    return f"{run.records[-1]['elapsed'] / 1000:.0f} s for 20 scripts"


SIZES_BY_JOB: dict[Callable[[Path, int], str], tuple[int, int]] = {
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
    os.environ.update(GIT_IDENTITY)
    named_jobs = [job for job in SIZES_BY_JOB if job.__name__ in sys.argv[1:]]
    for job in named_jobs or SIZES_BY_JOB:
        for size in SIZES_BY_JOB[job]:
            with tempfile.TemporaryDirectory() as folder:
                print(f"{job.__name__} {size:,}: {job(Path(folder), size)}", flush=True)


if __name__ == "__main__":
    main()
