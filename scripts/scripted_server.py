"""Answers at once in Ollama's protocol: asked for `s7.sh`, it writes a script that prints 7. Usage: PORT."""

import contextlib
import json
import random
import re
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SIZES = {"context_length": 8192, "block_count": 2, "embedding_length": 64, "attention.head_count": 2}
FACTS = {
    "/api/version": {"version": "0.24.0"},
    "/api/tags": {"models": [{"name": "scripted", "size": 1000}]},
    "/api/ps": {"models": [{"name": "scripted", "context_length": 8192}]},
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
        text = self.write(prompt, request.get("options", {}).get("seed", 0))
        chat = {"message": {"content": text}, "done": True, "done_reason": "stop"} | counts
        self.answer(chat if self.path == "/api/chat" else FACTS.get(self.path))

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

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # Ralph hangs up on the candidates that it no longer needs.
            super().handle()


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
