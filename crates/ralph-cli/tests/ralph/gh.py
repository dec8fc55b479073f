"""A stand-in for GitHub's `gh`. It contacts nothing.

GH_STATE names the JSON file that holds the issues, the pull requests and the CI runs. Each call is recorded there.
The branches are those of the remote `origin`. `gh.py --interface` prints the flags and fields that it takes.
"""

import json
import os
import re
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Item = dict[str, Any]


class Failure(Exception):
    """The real gh would print this and exit with 1."""


@dataclass
class Call:
    state: dict[str, list[Item]]
    # The one argument that is no flag.
    target: str
    flags: dict[str, str]


@dataclass
class Command:
    run: Callable[[Call], None]
    # The flags that take a value, and those that take none.
    options: tuple[str, ...] = ()
    switches: tuple[str, ...] = ()
    fields: tuple[str, ...] = ()
    has_target: bool = False


def find(items: list[Item], key: str, wanted: str) -> Item:
    for item in items:
        if str(item[key]) == wanted:
            return item
    raise Failure(f"could not find anything with the {key} {wanted}")


def asked_fields(call: Call, item: Item) -> Item:
    return {field: item[field] for field in sorted(call.flags["--json"].split(","))}


def print_list(call: Call, items: list[Item], default_limit: int) -> None:
    limit = int(call.flags.get("--limit", default_limit))
    newest_first = items[::-1]
    print(json.dumps([asked_fields(call, item) for item in newest_first[:limit]]))


def in_state(call: Call, items: list[Item]) -> list[Item]:
    states = {"open": ["OPEN"], "closed": ["CLOSED", "MERGED"], "merged": ["MERGED"]}
    states["all"] = ["OPEN", "CLOSED", "MERGED"]
    wanted = call.flags.get("--state", "open")
    if wanted not in states:
        raise Failure(f'invalid argument "{wanted}" for "-s, --state" flag')
    return [item for item in items if item["state"] in states[wanted]]


def matching(call: Call, flag: str, key: str, items: list[Item]) -> list[Item]:
    return [item for item in items if flag not in call.flags or item[key] == call.flags[flag]]


def list_issues(call: Call) -> None:
    print_list(call, matching(call, "--label", "label", in_state(call, call.state["issues"])), 30)


def list_pulls(call: Call) -> None:
    print_list(call, matching(call, "--head", "headRefName", in_state(call, call.state["pulls"])), 30)


def view_pull(call: Call) -> None:
    print(json.dumps(asked_fields(call, find(call.state["pulls"], "number", call.target))))


def create_pull(call: Call) -> None:
    if "--title" not in call.flags or "--body" not in call.flags:
        raise Failure("must provide `--title` and `--body` when not running interactively")
    if not call.flags["--title"].strip():
        raise Failure("pull request title must not be blank")
    branch = call.flags.get("--head", "")
    pulls = call.state["pulls"]
    if any(it["headRefName"] == branch and it["state"] == "OPEN" and not it["isCrossRepository"] for it in pulls):
        raise Failure(f'a pull request for branch "{branch}" into branch "main" already exists')
    if not subprocess.check_output(["git", "ls-remote", "origin", f"refs/heads/{branch}"]):
        raise Failure("pull request create failed: GraphQL: Head ref must be a branch (createPullRequest)")
    # Issues and pull requests share their numbers.
    number = 1 + max(item["number"] for item in call.state["issues"] + pulls)
    pulls.append(
        {
            "number": number,
            "state": "OPEN",
            "headRefName": branch,
            "isCrossRepository": False,
            "isDraft": "--draft" in call.flags,
            "title": call.flags["--title"],
            "body": call.flags["--body"],
            "reviews": [],
            "comments": [],
            "lineComments": [],
        }
    )
    print(f"https://github.invalid/owner/repo/pull/{number}")


def edit_pull(call: Call) -> None:
    pull = find(call.state["pulls"], "number", call.target)
    if not call.flags:
        raise Failure("--title or --body required when not running interactively")
    pull["title"] = call.flags.get("--title", pull["title"])
    pull["body"] = call.flags.get("--body", pull["body"])


def mark_ready(call: Call) -> None:
    pull = find(call.state["pulls"], "number", call.target)
    if pull["state"] != "OPEN":
        raise Failure(f"Pull request #{call.target} is closed")
    pull["isDraft"] = "--undo" in call.flags


def list_runs(call: Call) -> None:
    runs = matching(call, "--commit", "headSha", call.state["runs"])
    print_list(call, matching(call, "--status", "conclusion", runs), 20)


def view_run(call: Call) -> None:
    run = find(call.state["runs"], "databaseId", call.target)
    if "--log-failed" in call.flags and run["conclusion"] == "failure":
        for line in run["log"].splitlines():
            print(f"test\tRun the tests\t2026-01-02T03:04:05.6789012Z {line}")


def call_api(call: Call) -> None:
    path = re.fullmatch(r"repos/\{owner\}/\{repo\}/pulls/(\d+)/comments", call.target)
    if not path:
        raise Failure("gh: Not Found (HTTP 404)")
    comments = find(call.state["pulls"], "number", path[1])["lineComments"]
    print(json.dumps(comments if "--paginate" in call.flags else comments[:30]), end="")


PULL_FIELDS = ("number", "state", "isCrossRepository", "reviews", "comments")
COMMANDS = {
    "issue list": Command(
        list_issues, ("--label", "--limit", "--json"), fields=("number", "title", "body", "author", "comments")
    ),
    "pr list": Command(list_pulls, ("--head", "--state", "--limit", "--json"), fields=PULL_FIELDS),
    "pr view": Command(view_pull, ("--json",), fields=PULL_FIELDS, has_target=True),
    "pr create": Command(create_pull, ("--head", "--title", "--body"), ("--draft",)),
    "pr edit": Command(edit_pull, ("--title", "--body"), has_target=True),
    "pr ready": Command(mark_ready, switches=("--undo",), has_target=True),
    "run list": Command(
        list_runs, ("--commit", "--status", "--limit", "--json"), fields=("databaseId", "workflowName")
    ),
    "run view": Command(view_run, switches=("--log-failed",), has_target=True),
    "api": Command(call_api, switches=("--paginate",), has_target=True),
}


def dispatch(state: dict[str, list[Item]], arguments: list[str]) -> None:
    length = 1 if arguments[:1] == ["api"] else 2
    name = " ".join(arguments[:length])
    if name not in COMMANDS:
        raise Failure(f'unknown command "{name}" for "gh"')
    command = COMMANDS[name]
    call = Call(state, "", {})
    words = iter(arguments[length:])
    for word in words:
        if word in command.switches:
            call.flags[word] = ""
        elif word in command.options:
            value = next(words, None)
            if value is None:
                raise Failure(f"flag needs an argument: {word}")
            call.flags[word] = value
        elif word.startswith("-"):
            raise Failure(f"unknown flag: {word}")
        elif command.has_target and not call.target:
            call.target = word
        else:
            raise Failure(f'unknown argument "{word}"')
    if command.fields:
        for field in call.flags.get("--json", "").split(","):
            if field not in command.fields:
                raise Failure(f'Unknown JSON field: "{field}"')
    command.run(call)


def main(arguments: list[str]) -> int:
    if arguments == ["--interface"]:
        print(json.dumps({name: {**vars(command), "run": None} for name, command in COMMANDS.items()}))
        return 0
    # A prompt of the real gh may read standard input. This shows up a loop that leaves its own input open to that.
    sys.stdin.read()
    with open(os.environ["GH_STATE"], "r+", encoding="utf-8") as file:
        state = json.load(file)
        error = None
        try:
            dispatch(state, arguments)
        except Failure as failure:
            error = str(failure)
            print(error, file=sys.stderr)
        state["calls"].append({"arguments": arguments, "error": error})
        file.seek(0)
        file.truncate()
        json.dump(state, file)
    return 1 if error else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
