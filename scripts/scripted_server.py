"""Answers at once in Ollama's protocol: asked for `s7.sh`, it writes a script that prints 7. Usage: PORT."""

import contextlib
import json
import random
import re
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, ClassVar

SIZES = {"context_length": 8192, "block_count": 2, "embedding_length": 64, "attention.head_count": 2}
FACTS: dict[str, dict[str, Any]] = {
    "/api/version": {"version": "0.24.0"},
    "/api/tags": {"models": [{"name": "scripted", "size": 1000}]},
    "/api/ps": {"models": [{"name": "scripted", "context_length": 8192, "size": 1000, "size_vram": 1000}]},
    "/api/show": {"model_info": {"general.architecture": "a"} | {f"a.{key}": size for key, size in SIZES.items()}},
}


def reply_to(prompt: str) -> str:
    if "Raise the score" in prompt and "Reply in JSON" not in prompt:
        shown = re.findall(r"^echo (\d+)$", prompt, re.MULTILINE)
        return f"Count on.\n```bash\necho {int(shown[-1]) + 1 if shown else 1}\n```\n"
    asked = re.search(r"Write the complete `s(\d+)\.sh`", prompt)
    return f"```bash\necho {asked[1]}\n```\n" if asked else '{"follows_intent": true}'


class Handler(BaseHTTPRequestHandler):
    def write(self, prompt: str, seed: int) -> str:
        return reply_to(prompt)

    def speak(self, request: dict[str, Any], prompt: str) -> dict[str, Any]:
        return {"content": self.write(prompt, request.get("options", {}).get("seed", 0))}

    def answer(self, body: object) -> None:
        self.send_response(200 if body else 404)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode() + b"\n")

    def do_GET(self) -> None:
        self.answer(FACTS.get(self.path))

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        prompt = "".join(message["content"] for message in request.get("messages", []))
        counts = {"prompt_eval_count": len(prompt) // 3, "eval_count": 10}
        message = self.speak(request, prompt) if prompt else {"content": ""}
        chat = {"message": message, "done": True, "done_reason": "stop"} | counts
        self.answer(chat if self.path == "/api/chat" else FACTS.get(self.path))

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # Ralph hangs up on the candidates that it no longer needs.
            super().handle()

    def log_message(self, *_: object) -> None:
        pass


class Erratic(Handler):
    """Takes a second for a script, however many it is writing, and gets one in four right."""

    def write(self, prompt: str, seed: int) -> str:
        asked = re.search(r"Write the complete (?:corrected )?`s(\d+)\.sh`", prompt)
        if not asked:
            return reply_to(prompt)
        time.sleep(1)
        return f"```bash\necho {asked[1] if random.Random(seed).random() < 0.25 else -seed}\n```\n"


class WrongAtFirst(Handler):
    """The first script that each server writes is wrong."""

    have_written: ClassVar[set[object]] = set()

    def write(self, prompt: str, seed: int) -> str:
        if self.headers["Ralph-Purpose"] != "code":
            return reply_to(prompt)
        is_first = self.server not in self.have_written
        self.have_written.add(self.server)
        return f"```bash\necho {0 if is_first else 1}\n```\n"


class Fixer(Handler):
    """Writes a test of `total_7`, and nothing else of use."""

    def write(self, prompt: str, seed: int) -> str:
        test = "class Total(unittest.TestCase):\n    def test_all(self):\n        self.assertEqual(total_7([1, 2]), 21)"
        test += "\n        self.assertEqual(total_7([1]), 7)"
        reply = f"```python\nimport unittest\nfrom sums.part_7 import total_7\n\n\n{test}\n```\n"
        return reply if self.headers["Ralph-Purpose"] == "test" else "{}"


class Slow(Handler):
    """Takes two seconds for each reply, and writes four at once."""

    slots = threading.Semaphore(4)

    def write(self, prompt: str, seed: int) -> str:
        with self.slots:
            time.sleep(2)
        return reply_to(prompt)


class Caller(Handler):
    """Reads, edits and runs in turn, 15 times each, and then submits `s1.sh`."""

    def answer(self, body: object) -> None:
        is_card = self.path == "/api/show" and isinstance(body, dict)
        super().answer(FACTS["/api/show"] | {"capabilities": ["completion", "tools"]} if is_card else body)

    def speak(self, request: dict[str, Any], prompt: str) -> dict[str, Any]:
        if self.headers["Ralph-Purpose"] != "code":
            return super().speak(request, prompt)
        cycle, turn = divmod(sum(message["role"] == "assistant" for message in request["messages"]), 3)
        calls = [
            ("read", {"path": "s1.sh"}),
            ("edit", {"path": "s1.sh", "old": str(16 - cycle), "new": str(15 - cycle)}),
            ("run", {"command": "true"}),
        ]
        name, arguments = calls[turn] if cycle < 15 else ("submit", {"summary": "Done."})
        return {"content": "", "tool_calls": [{"function": {"name": name, "arguments": arguments}}]}


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
