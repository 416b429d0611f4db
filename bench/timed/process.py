"""Runs commands and a server, and says what they cost."""

import http.client
import os
import re
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

ANY_PORT = "127.0.0.1:0"
PATIENCE = 600


class Cost(NamedTuple):
    wall: float
    cpu: float = 0
    megabytes: float = 0


def until(what: str, done: Callable[[], object], pause: float = 0.02) -> None:
    deadline = time.monotonic() + PATIENCE
    while not done():
        if time.monotonic() > deadline:
            raise SystemExit(f"waited {PATIENCE} s for {what}")
        time.sleep(pause)


def clean_environment() -> dict[str, str]:
    """Leaves out what would point a command at a real server."""
    own = {name for name in os.environ if name.startswith(("KWANZA_", "OTEL_"))} - {"KWANZA_ONNXRUNTIME"}
    return {name: value for name, value in os.environ.items() if name not in own}


def metric(address: str, pattern: str) -> float:
    """Returns the sum of the series whose names match."""
    with urllib.request.urlopen(f"http://{address}/metrics") as answer:
        return sum(map(float, re.findall(rf"(?m)^kwanza_(?:{pattern})(?:{{.*}})? (\S+)$", answer.read().decode())))


def reap(process: subprocess.Popen[bytes], start: float, log: Path) -> Cost:
    _, status, usage = os.wait4(process.pid, 0)
    wall, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"{process.args!r} ended with {process.returncode}:\n{log.read_text()[-2000:]}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2 ** (20 if sys.platform == "darwin" else 10))


def run(command: list[str], folder: Path, environment: dict[str, str]) -> Cost:
    """Leaves the command's output in the folder's file `stdout`."""
    with (folder / "stdout").open("w") as out, (folder / "stderr").open("w") as log:
        start = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=out, stderr=log
        )
        return reap(process, start, folder / "stderr")


class Server:
    """`kwanza serve` on free loopback ports. It is ready once it is made."""

    def __init__(self, command: list[str], folder: Path, environment: dict[str, str], name: str = "serve") -> None:
        self.log, self.start = folder / f"{name}.log", time.perf_counter()
        ports = ["--listen", ANY_PORT, "--nats-listen", ANY_PORT]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(command + ports, cwd=folder, env=environment, stderr=log)
        try:
            self.nats, self.http = self.said(r" nats=(\S+) "), self.said(r" http=(\S+) ")
            self.connection = http.client.HTTPConnection(self.http, timeout=PATIENCE)
        except BaseException:
            self.process.kill()
            raise

    @property
    def mllp(self) -> str:
        return self.said(r" mllp=(\S+)\s")

    def said(self, pattern: str) -> str:
        """Waits for a pattern in the log, and returns its group."""
        until(pattern, lambda: re.search(pattern, self.log.read_text()) or self.process.poll() is not None, 0.005)
        if match := re.search(pattern, self.log.read_text()):
            return match[1]
        raise SystemExit(f"serve ended:\n{self.log.read_text()}")

    def cpu(self) -> float:
        if sys.platform != "linux":
            return 0
        return time.clock_gettime(~self.process.pid << 3 | 2)  # clock_getcpuclockid(3), which Python lacks

    def ask(self, method: str, path: str, body: str | None, headers: dict[str, str]) -> http.client.HTTPResponse:
        self.connection.request(method, path, body and body.encode(), headers)
        return self.connection.getresponse()

    def get(self, path: str) -> str:
        self.connection.close()  # the server may have dropped an idle one
        return self.ask("GET", path, None, {}).read().decode()

    def settle(self) -> None:
        until("the backlog", lambda: not metric(self.http, "backlog|reader_backlog"), 0.1)

    def rest(self) -> None:
        """Also waits for the work that no metric shows, such as indexing, so that it slows no other row."""
        self.settle()
        for _ in range(200):
            before = self.cpu()
            time.sleep(0.05)
            if self.cpu() - before < 0.005:
                return

    def stop(self) -> Cost:
        """Returns the cost of its whole life."""
        self.connection.close()
        self.process.terminate()
        return reap(self.process, self.start, self.log)
