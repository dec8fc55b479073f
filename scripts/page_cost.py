#!/usr/bin/env python3
"""Times a run that builds a web page from five requirements on a scripted server, and then a `revise` of its style.

Needs a release build, and the Playwright that scripts/test installs. The model meets one requirement in each step.
"""

import json
import os
import re
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from overhead import GIT_IDENTITY, RALPH, make_project
from scripted_server import REVIEW_FINDS_NOTHING, Json, ToolCallingModel, serve_in_background, tool_calls


@dataclass
class Feature:
    """A requirement, the markup and script that meet it, and the body of a Playwright test of it."""

    requirement: str
    html: str
    script: str
    check: str


FEATURES = [
    Feature(
        "The button Add raises the count by one.",
        "<button id='add'>Add</button>",
        "on('add', (count) => count + 1);",
        "await press('Add', 'Add'); await shows('2');",
    ),
    Feature(
        "The button Ten raises the count by ten.",
        "<button id='ten'>Ten</button>",
        "on('ten', (count) => count + 10);",
        "await press('Ten', 'Add'); await shows('11');",
    ),
    Feature(
        "The button Remove lowers the count by one, but never below zero.",
        "<button id='remove'>Remove</button>",
        "on('remove', (count) => Math.max(count - 1, 0));",
        "await press('Remove'); await shows('0'); await press('Ten', 'Remove'); await shows('9');",
    ),
    Feature(
        "The button Double doubles the count.",
        "<button id='double'>Double</button>",
        "on('double', (count) => count * 2);",
        "await press('Ten', 'Double'); await shows('20');",
    ),
    Feature(
        "The button Reset sets the count to zero.",
        "<button id='reset'>Reset</button>",
        "on('reset', () => 0);",
        "await press('Ten', 'Reset'); await shows('0');",
    ),
]
REVISION = "In style.css, make the count red."
CHECKS = {feature.requirement: feature.check for feature in FEATURES} | {
    REVISION: "await expect(page.getByRole('status')).toHaveCSS('color', 'rgb(255, 0, 0)');"
}
PAGE = "<!doctype html>\n<link rel='stylesheet' href='style.css'>\n<output>0</output>\n{}\n<script src='app.js'></script>\n"
SCRIPT = """function on(id, change) {
  const output = document.querySelector('output');
  document.getElementById(id).onclick = () => {
    output.value = change(Number(output.value));
  };
}
"""
IMPORT = "const { expect, test } = require('@playwright/test');\n"


def test_case(requirement: str) -> str:
    return (
        f"test('{requirement}', async ({{ page }}) => {{\n"
        "  const press = async (...names) => { for (const name of names) await page.getByRole('button', { name }).click(); };\n"
        "  const shows = (text) => expect(page.getByRole('status')).toHaveText(text);\n"
        "  await page.goto(`file://${process.cwd()}/index.html`);\n"
        f"  {CHECKS[requirement]}\n}});\n"
    )


def files_up_to(requirement: str) -> dict[str, str]:
    """The project's files once this requirement, and all before it, are met."""
    requirements = list(CHECKS)
    met = requirements[: requirements.index(requirement) + 1]
    features = FEATURES[: len(met)]
    colour = "red" if requirement == REVISION else "black"
    return {
        "index.html": PAGE.format("\n".join(feature.html for feature in features)),
        "app.js": SCRIPT + "".join(f"{feature.script}\n" for feature in features),
        "style.css": f"output {{ color: {colour}; }}\n",
        "tests/app.spec.js": "\n".join([IMPORT, *map(test_case, met)]),
    }


def second_reading(prompt: str) -> str:
    """A test for each numbered sentence that the prompt lists at its end."""
    listing = prompt.rpartition("these sentences:")[2]
    sentences = re.findall(r"^(\d+)\. (.*)$", listing, re.MULTILINE)
    cases = [f"// covers: {number}\n{test_case(text)}" for number, text in sentences if text in CHECKS]
    return "```js\n" + "\n".join([IMPORT, *cases]) + "```\n"


class PageModel(ToolCallingModel):
    """Meets the requirement that the prompt names last."""

    request_times: ClassVar[list[float]] = []

    def reply_message(self, request: Json, prompt: str) -> Json:
        self.request_times.append(time.monotonic())
        if self.purpose == "test":
            return {"content": second_reading(prompt)}
        if self.purpose != "code":
            return {"content": REVIEW_FINDS_NOTHING}
        requirement = max(CHECKS, key=prompt.rfind)
        writes = [("write", {"path": path, "content": text}) for path, text in files_up_to(requirement).items()]
        return tool_calls([*writes, ("submit", {"summary": requirement})])


def main() -> None:
    cache = Path(os.environ.get("RALPH_DEV_CACHE", Path.home() / ".cache/ralph-dev"))
    intent = "# Counter\n\nThe page is `index.html`.\n\n## Requirements\n\n"
    files = {
        "intent.md": intent + "".join(f"- {feature.requirement}\n" for feature in FEATURES),
        "package.json": json.dumps({"devDependencies": {"@playwright/test": "1"}}),
        ".gitignore": "node_modules\n",
    }
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(GIT_IDENTITY, XDG_DATA_HOME=f"{folder}/data")
        project = make_project(Path(folder), files)
        (project / "node_modules").symlink_to(cache / "node/node_modules")
        server = serve_in_background(PageModel)
        for command in (["start"], ["revise", REVISION]):
            PageModel.request_times.clear()
            began = time.monotonic()
            status = subprocess.run([RALPH, *command, "--server", server], cwd=project, check=False).returncode
            seconds = time.monotonic() - began
            wait = PageModel.request_times[0] - began
            print(f"{command[0]}: exit {status} after {seconds:.0f} s; first request after {wait:.1f} s", flush=True)


if __name__ == "__main__":
    main()
