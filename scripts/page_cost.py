#!/usr/bin/env python3
"""Times a page of five requirements on a scripted server, and then a `revise` of its style sheet.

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
from typing import Any, ClassVar

from overhead import IDENTITY, RALPH, make_project, serve
from scripted_server import Caller


@dataclass
class Feature:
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


def files_for(requirement: str) -> dict[str, str]:
    met = list(CHECKS)[: list(CHECKS).index(requirement) + 1]
    features = FEATURES[: len(met)]
    return {
        "index.html": PAGE.format("\n".join(feature.html for feature in features)),
        "app.js": SCRIPT + "".join(f"{feature.script}\n" for feature in features),
        "style.css": f"output {{ color: {'red' if requirement == REVISION else 'black'}; }}\n",
        "tests/app.spec.js": "\n".join([IMPORT, *map(test_case, met)]),
    }


class PageWriter(Caller):
    asked_at: ClassVar[list[float]] = []

    def speak(self, request: dict[str, Any], prompt: str) -> dict[str, Any]:
        self.asked_at.append(time.monotonic())
        if self.headers["Ralph-Purpose"] == "test":
            sentences = re.findall(r"^(\d+)\. (.*)$", prompt.rpartition("these sentences:")[2], re.MULTILINE)
            cases = [f"// covers: {number}\n{test_case(text)}" for number, text in sentences if text in CHECKS]
            return {"content": "```js\n" + "\n".join([IMPORT, *cases]) + "```\n"}
        if self.headers["Ralph-Purpose"] != "code":
            return {"content": '{"follows_intent": true}'}
        requirement = max(CHECKS, key=prompt.rfind)
        calls = [("write", {"path": path, "content": text}) for path, text in files_for(requirement).items()]
        calls.append(("submit", {"summary": requirement}))
        return {"content": "", "tool_calls": [{"function": {"name": name, "arguments": given}} for name, given in calls]}


def main() -> None:
    cache = Path(os.environ.get("RALPH_DEV_CACHE", Path.home() / ".cache/ralph-dev"))
    intent = "# Counter\n\nThe page is `index.html`.\n\n## Requirements\n\n"
    given = {
        "intent.md": intent + "".join(f"- {feature.requirement}\n" for feature in FEATURES),
        "package.json": json.dumps({"devDependencies": {"@playwright/test": "1"}}),
        ".gitignore": "node_modules\n",
    }
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(IDENTITY, XDG_DATA_HOME=f"{folder}/data")
        project = make_project(Path(folder), given)
        (project / "node_modules").symlink_to(cache / "node/node_modules")
        server = serve(PageWriter)
        for command in (["start"], ["revise", REVISION]):
            PageWriter.asked_at.clear()
            began = time.monotonic()
            status = subprocess.run([RALPH, *command, "--server", server], cwd=project, check=False).returncode
            first = PageWriter.asked_at[0] - began
            print(f"{command[0]}: exit {status} after {time.monotonic() - began:.0f} s; first request after {first:.1f} s", flush=True)


if __name__ == "__main__":
    main()
