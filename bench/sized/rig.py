"""Starts servers and clusters, and feeds them the starter's model-written messages, one in 19 a danger."""

import json
import os
import re
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from timed import inputs
from timed.process import Server, clean_environment, run, until

CROWD = inputs.Size("crowd", 60_000, 0, 0, 0)


class Member(NamedTuple):
    pid: int
    address: str


class Rig(ExitStack):
    """A folder to work in. Leaving it stops all that it has started."""

    def __init__(self, kwanza: Path, folder: Path) -> None:
        super().__init__()
        self.kwanza, self.folder, self.sent = str(kwanza), folder, 0
        self.environment = clean_environment()

    def run(self, *arguments: str) -> None:
        run([self.kwanza, *arguments], self.folder, self.environment)

    def serve(self, name: str, *flags: str, core: int | None = None) -> Server:
        pinned = [] if core is None else ["taskset", "--cpu-list", str(core)]
        server = Server([*pinned, self.kwanza, "serve", "--data", name, *flags], self.folder, self.environment, name)
        self.callback(lambda: server.process.returncode is None and server.stop())
        return server

    def cluster(self, *flags: str) -> dict[str, Member]:
        """Also points later commands at it."""
        listing, data = self.folder / "cluster.txt", self.folder / "cluster"
        command = [self.kwanza, "cluster", "up", "--each", "1", "--data", str(data), *flags]
        with listing.open("w") as out:
            up = self.enter_context(subprocess.Popen(command, cwd=self.folder, env=self.environment, stdout=out))
        self.callback(up.terminate)
        until("the cluster", lambda: "env.sh" in listing.read_text() or up.poll() is not None)
        self.environment |= dict(re.findall(r"export '(\w+)=(.*)'", (data / "env.sh").read_text()))
        rows = re.findall(r"(?m)^(\w+) +(\d+) +(\S+)$", listing.read_text())
        return {name: Member(int(pid), address) for name, pid, address in rows}

    def send(self, count: int, rate: float, *flags: str) -> None:
        """Returns once all are accepted. An infinite rate sends them at once."""
        command = [self.kwanza, "send", "--file", "-", *flags]
        with subprocess.Popen(
            command, cwd=self.folder, env=self.environment, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        ) as sender:
            assert sender.stdin
            start = time.monotonic()
            for n in range(count):
                if (early := start + n / rate - time.monotonic()) > 0:
                    sender.stdin.flush()
                    time.sleep(early)
                sender.stdin.write(json.dumps(inputs.message(self.sent + n, CROWD)) + "\n")
            said = sender.communicate()[1]
        if sender.returncode:
            raise SystemExit(said)
        self.sent += count


def family(pid: int) -> list[int]:
    return [pid, *map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())]


def cpu_seconds(pid: int) -> float:
    """Counts its children too, living and ended."""
    ticks = (Path(f"/proc/{one}/stat").read_text().rsplit(")", 1)[1].split()[11:15] for one in family(pid))
    return sum(int(tick) for four in ticks for tick in four) / os.sysconf("SC_CLK_TCK")


def megabytes(pid: int, field: str = "VmRSS", file: str = "status") -> float:
    return int(re.findall(rf"(?m)^{field}:\s+(\d+)", Path(f"/proc/{pid}/{file}").read_text())[0]) * 1024 / 1e6
