"""Runs Ralph with scripted replies, and has a real llama-server render each request. Usage: RALPH SERVER."""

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
# Several calls in a turn, a failed edit, a rejected submit, and a reply with no call that is rejected too.
TURNS: list[list[tuple[str, dict[str, str]]]] = [
    [("read", {"path": "greet.sh"}), ("search", {"text": "echo"})],
    [("edit", {"path": "greet.sh", "old": "absent", "new": "x"})],
    [("edit", {"path": "greet.sh", "old": "Bye", "new": "Hi"}), ("submit", {"summary": "Greet"})],
    [],
    [("edit", {"path": "greet.sh", "old": "Hi", "new": "Hello"}), ("submit", {"summary": "Greet"})],
]
RESULTS = ["(lines 1-1 of 1)", "greet.sh:1", "was not changed", "Actual:"]
faults: list[str] = []
prompts: list[str] = []


def forward(path: str, body: bytes | None) -> tuple[int, bytes]:
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(sys.argv[2] + path, body) as answer:
            return answer.status, answer.read()
    except urllib.error.HTTPError as error:
        return error.code, error.read()


class Handler(BaseHTTPRequestHandler):
    def answer(self, status: int, body: bytes) -> None:
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self) -> None:
        self.answer(*forward(self.path, None))

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if not self.path.endswith("/chat/completions"):
            return self.answer(*forward(self.path, body))
        status, rendered = forward("/apply-template", body)
        if status != 200:
            faults.append(rendered.decode())
        delta: dict[str, object] = {"content": "{}"}
        if self.headers["Ralph-Purpose"] == "code" and "tools" in json.loads(body):
            calls = [{"name": name, "arguments": json.dumps(arguments)} for name, arguments in TURNS[len(prompts)]]
            listed = [{"index": index, "function": call} for index, call in enumerate(calls)]
            delta = {"content": "I go on.", "reasoning_content": "I think.", "tool_calls": listed}
            prompts.append(json.loads(rendered).get("prompt", ""))
        frame = {"choices": [{"delta": delta, "finish_reason": "stop"}]}
        return self.answer(200, f"data: {json.dumps(frame)}\n\ndata: [DONE]\n\n".encode())

    def log_message(self, *_: object) -> None:
        pass


def main() -> None:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as root:
        project = Path(root, "project")
        project.mkdir()
        (project / "intent.md").write_text(INTENT)
        (project / "greet.sh").write_text("echo Bye\n")
        Path(root, ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.invalid\n")
        command = [sys.argv[1], "start", "--server", f"http://127.0.0.1:{server.server_port}", "--max-iterations", "1"]
        variables = {"HOME": root, "PATH": os.environ["PATH"]}
        run = subprocess.run(command, cwd=project, env=variables, capture_output=True, text=True, check=False)
    if run.returncode != 0 or len(prompts) != len(TURNS):
        faults.append(run.stdout + run.stderr)
    faults.extend(f"the last prompt lacks {result!r}" for result in RESULTS if result not in "".join(prompts[-1:]))
    if faults:
        sys.exit("\n".join(faults))
    print(f"{len(prompts)} turns rendered")


if __name__ == "__main__":
    main()
