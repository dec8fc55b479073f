"""Stand-ins for a model, which speak Ollama's protocol. Usage: scripted_server.py PORT

Run by itself, this serves `InstantModel`. The scripts that measure Ralph use the other classes.
"""

import contextlib
import json
import random
import re
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, ClassVar

Json = dict[str, Any]

MODEL_INFO = {
    "general.architecture": "a",
    "a.context_length": 8192,
    "a.block_count": 2,
    "a.embedding_length": 64,
    "a.attention.head_count": 2,
}
# The answers to every path but /api/chat.
FIXED_ANSWERS: dict[str, Json] = {
    "/api/version": {"version": "0.24.0"},
    "/api/tags": {"models": [{"name": "scripted", "size": 1000}]},
    "/api/ps": {"models": [{"name": "scripted", "context_length": 8192, "size": 1000, "size_vram": 1000}]},
    "/api/show": {"model_info": MODEL_INFO},
}
REVIEW_FINDS_NOTHING = '{"follows_intent": true}'


def script_that_prints(value: object) -> str:
    return f"```bash\necho {value}\n```\n"


def tool_calls(calls: list[tuple[str, Json]]) -> Json:
    """A message that calls each tool with its arguments."""
    functions = [{"function": {"name": name, "arguments": arguments}} for name, arguments in calls]
    return {"content": "", "tool_calls": functions}


class InstantModel(BaseHTTPRequestHandler):
    """Answers at once, and rightly: asked for `s7.sh`, it writes a script that prints 7.

    Asked to raise a score, it makes the script print a number that is one higher.
    """

    capabilities: ClassVar[list[str]] = []

    @property
    def purpose(self) -> str:
        """What Ralph wants from this request, such as "code" or "test"."""
        return self.headers["Ralph-Purpose"]

    def reply_text(self, prompt: str, seed: int) -> str:
        if "Raise the score" in prompt and "Reply in JSON" not in prompt:
            scores = re.findall(r"^echo (\d+)$", prompt, re.MULTILINE)
            last_score = int(scores[-1]) if scores else 0
            return "Count on.\n" + script_that_prints(last_score + 1)
        script = re.search(r"Write the complete `s(\d+)\.sh`", prompt)
        return script_that_prints(script[1]) if script else REVIEW_FINDS_NOTHING

    def reply_message(self, request: Json, prompt: str) -> Json:
        seed = request.get("options", {}).get("seed", 0)
        return {"content": self.reply_text(prompt, seed)}

    def chat(self, request: Json) -> Json:
        prompt = "".join(message["content"] for message in request.get("messages", []))
        # A request without a prompt only loads the model.
        message = self.reply_message(request, prompt) if prompt else {"content": ""}
        return {
            "message": message,
            "done": True,
            "done_reason": "stop",
            "prompt_eval_count": len(prompt) // 3,
            "eval_count": 10,
        }

    def send_json(self, body: Json | None) -> None:
        self.send_response(200 if body else 404)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode() + b"\n")

    def do_GET(self) -> None:
        self.send_json(FIXED_ANSWERS.get(self.path))

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/api/chat":
            self.send_json(self.chat(request))
        elif self.path == "/api/show" and self.capabilities:
            self.send_json(FIXED_ANSWERS[self.path] | {"capabilities": self.capabilities})
        else:
            self.send_json(FIXED_ANSWERS.get(self.path))

    def handle(self) -> None:
        # Ralph closes the connection when it no longer needs a reply.
        with contextlib.suppress(ConnectionError):
            super().handle()

    def log_message(self, *_: object) -> None:
        pass


class ErraticModel(InstantModel):
    """Takes a second for a script, however many it is writing, and gets one in four right."""

    def reply_text(self, prompt: str, seed: int) -> str:
        script = re.search(r"Write the complete (?:corrected )?`s(\d+)\.sh`", prompt)
        if not script:
            return super().reply_text(prompt, seed)
        time.sleep(1)
        is_right = random.Random(seed).random() < 0.25
        return script_that_prints(script[1] if is_right else -seed)


class WrongAtFirstModel(InstantModel):
    """Writes `s1.sh`. On each server, its first try is wrong."""

    servers_that_have_written: ClassVar[set[object]] = set()

    def reply_text(self, prompt: str, seed: int) -> str:
        if self.purpose != "code":
            return super().reply_text(prompt, seed)
        is_first_try = self.server not in self.servers_that_have_written
        self.servers_that_have_written.add(self.server)
        return script_that_prints(0 if is_first_try else 1)


TEST_OF_TOTAL_7 = """```python
import unittest
from sums.part_7 import total_7


class Total(unittest.TestCase):
    def test_all(self):
        self.assertEqual(total_7([1, 2]), 21)
        self.assertEqual(total_7([1]), 7)
```
"""


class TestOnlyModel(InstantModel):
    """Writes a test of `total_7`, and nothing else of use."""

    def reply_text(self, prompt: str, seed: int) -> str:
        return TEST_OF_TOTAL_7 if self.purpose == "test" else "{}"


class SlowModel(InstantModel):
    """Takes two seconds for each reply, and writes up to four at once."""

    slots = threading.Semaphore(4)

    def reply_text(self, prompt: str, seed: int) -> str:
        with self.slots:
            time.sleep(2)
        return super().reply_text(prompt, seed)


class ToolCallingModel(InstantModel):
    """Reads, edits and runs in turn, 15 times each, and then submits. Its edits count `s1.sh` down from 16 to 1."""

    capabilities: ClassVar[list[str]] = ["completion", "tools"]

    def reply_message(self, request: Json, prompt: str) -> Json:
        if self.purpose != "code":
            return super().reply_message(request, prompt)
        earlier_replies = sum(message["role"] == "assistant" for message in request["messages"])
        cycle, place_in_cycle = divmod(earlier_replies, 3)
        if cycle >= 15:
            return tool_calls([("submit", {"summary": "Done."})])
        calls = [
            ("read", {"path": "s1.sh"}),
            ("edit", {"path": "s1.sh", "old": str(16 - cycle), "new": str(15 - cycle)}),
            ("run", {"command": "true"}),
        ]
        return tool_calls([calls[place_in_cycle]])


def serve_in_background(model: type[InstantModel]) -> str:
    """Starts a server on a free port, and returns its address."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), InstantModel).serve_forever()
