"""Runs Ralph with scripted replies, and has a real llama-server render each request.

Usage: render_conversation.py RALPH_BINARY LLAMA_SERVER_URL
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
import urllib.error
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

INTENT = "`greet.sh` greets.\n\n```\n$ bash greet.sh\nHello\n```\n"
# The calls of each reply. They cover several calls in one turn, a failed edit, a rejected submit, and no call at all.
TURNS: list[list[tuple[str, dict[str, str]]]] = [
    [("read", {"path": "greet.sh"}), ("search", {"text": "echo"})],
    [("edit", {"path": "greet.sh", "old": "absent", "new": "x"})],
    [("edit", {"path": "greet.sh", "old": "Bye", "new": "Hi"}), ("submit", {"summary": "Greet"})],
    [],
    [("edit", {"path": "greet.sh", "old": "Hi", "new": "Hello"}), ("submit", {"summary": "Greet"})],
]
# Pieces of the tools' results. A template that drops results would leave them out of the last prompt.
EXPECTED_RESULTS = ["(lines 1-1 of 1)", "greet.sh:1", "was not changed", "Actual:"]

faults: list[str] = []
rendered_prompts: list[str] = []


def ask_llama_server(path: str, body: bytes | None) -> tuple[int, bytes]:
    """Returns the status and the body of the answer."""
    without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with without_proxy.open(sys.argv[2] + path, body) as answer:
            return answer.status, answer.read()
    except urllib.error.HTTPError as error:
        return error.code, error.read()


def scripted_reply(turn: int) -> dict[str, object]:
    calls = [
        {"index": index, "function": {"name": name, "arguments": json.dumps(arguments)}}
        for index, (name, arguments) in enumerate(TURNS[turn])
    ]
    return {"content": "I go on.", "reasoning_content": "I think.", "tool_calls": calls}


class Proxy(BaseHTTPRequestHandler):
    """Passes every request on to llama-server, but has a chat request only rendered, and answers it from `TURNS`."""

    def answer(self, status: int, body: bytes) -> None:
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self) -> None:
        self.answer(*ask_llama_server(self.path, None))

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path.endswith("/chat/completions"):
            self.answer_chat(body)
        else:
            self.answer(*ask_llama_server(self.path, body))

    def answer_chat(self, body: bytes) -> None:
        status, rendered = ask_llama_server("/apply-template", body)
        if status != 200:
            faults.append(rendered.decode())
        reply: dict[str, object] = {"content": "{}"}
        if self.headers["Ralph-Purpose"] == "code" and "tools" in json.loads(body):
            reply = scripted_reply(len(rendered_prompts))
            rendered_prompts.append(json.loads(rendered).get("prompt", ""))
        frame = {"choices": [{"delta": reply, "finish_reason": "stop"}]}
        self.answer(200, f"data: {json.dumps(frame)}\n\ndata: [DONE]\n\n".encode())

    def log_message(self, *_: object) -> None:
        pass


def run_ralph(server: str) -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory() as home:
        project = Path(home, "project")
        project.mkdir()
        (project / "intent.md").write_text(INTENT)
        (project / "greet.sh").write_text("echo Bye\n")
        Path(home, ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.invalid\n")
        command = [sys.argv[1], "start", "--server", server, "--max-iterations", "1"]
        variables = {"HOME": home, "PATH": os.environ["PATH"]}
        return subprocess.run(command, cwd=project, env=variables, capture_output=True, text=True, check=False)


def main() -> None:
    proxy = ThreadingHTTPServer(("127.0.0.1", 0), Proxy)
    threading.Thread(target=proxy.serve_forever, daemon=True).start()
    run = run_ralph(f"http://127.0.0.1:{proxy.server_port}")
    if run.returncode != 0 or len(rendered_prompts) != len(TURNS):
        faults.append(run.stdout + run.stderr)
    last_prompt = rendered_prompts[-1] if rendered_prompts else ""
    for result in EXPECTED_RESULTS:
        if result not in last_prompt:
            faults.append(f"the last prompt lacks {result!r}")
    if faults:
        sys.exit("\n".join(faults))
    print(f"{len(rendered_prompts)} turns rendered")


if __name__ == "__main__":
    main()
