"""One installation of one size: its folder, its server, and what a user has learned of them."""

import json
import multiprocessing
import shlex
import shutil
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from timed import inputs, process, providers
from timed.process import ANY_PORT, Cost, Server

POLICY = "light.yaml"
REVIEW = {"name": "a symptom", "entity": "Condition", "urgency": "normal", "queue": "review"}


def environment() -> dict[str, str]:
    return process.clean_environment() | {"SMS_SECRET": providers.SECRET}


def train_screen(kwanza: Path, work: Path) -> Path:
    """Trains a model with the starter's intents that fills a store in seconds."""
    inputs.write(work / "screen.jsonl", inputs.labelled()[:4000])
    training = "train intents --data screen.jsonl --encoder none --out screen"
    process.run([str(kwanza), *training.split()], work, environment())
    return work / "screen"


def light_policy(screen: Path, provider: str) -> str:
    urgencies_and_routes, _, _ = (inputs.STARTER / "policy.yaml").read_text().partition("\nexamples:")
    rest = {
        "model": str(screen),
        "sms": providers.settings(provider),
        "notes": {"model": "clinic", "reviews": [REVIEW]},
    }
    return urgencies_and_routes + "".join(f"\n{key}: {json.dumps(value)}" for key, value in rest.items())


@dataclass
class Site:
    kwanza: Path
    folder: Path
    size: inputs.Size
    # launcher is a small process, since a child's peak memory counts that of its parent.
    launcher: Executor
    # values fill the {places} in steps. A list gives each of its items once.
    values: dict[str, Any] = field(default_factory=dict)
    running: Server | None = None
    rounds: int = 0

    @classmethod
    @contextmanager
    def open(cls, kwanza: Path, folder: Path, size: inputs.Size, screen: Path) -> Iterator["Site"]:
        folder.mkdir()
        inputs.write_files(folder, size)
        with providers.stand_in() as provider, ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as launcher:
            (folder / POLICY).write_text(light_policy(screen, provider))
            people = {"number": inputs.number(0), "other": inputs.number(size.people - 1), "patient": "clinic|0"}
            texts = {"text": "natokwa na damu nyingi", "sentence": "No cough but has fever."}
            known = {"labels": ",".join(inputs.FIVE_INTENTS), "secret": providers.SECRET}
            yield cls(kwanza, folder, size, launcher, people | texts | known)

    def __getitem__(self, name: str) -> Any:
        value = self.values[name]
        return value.pop() if isinstance(value, list) else value

    def begin_round(self) -> None:
        """Gives {name} a new value, and removes what commands wrote to `out`."""
        self.rounds += 1
        self.values["name"] = f"round{self.rounds}"
        for path in self.folder.glob("out*"):
            shutil.rmtree(path) if path.is_dir() else path.unlink()

    @property
    def server(self) -> Server:
        assert self.running
        return self.running

    def command(self, line: str) -> list[str]:
        return [str(self.kwanza), *(word.format_map(self) for word in shlex.split(line))]

    def run(self, line: str) -> Cost:
        reach = {"KWANZA_NATS": self.running.nats} if self.running else {}
        return self.launcher.submit(process.run, self.command(line), self.folder, environment() | reach).result()

    def lines(self, line: str) -> list[str]:
        self.run(line)
        return (self.folder / "stdout").read_text().splitlines()

    def start(self, line: str) -> Server:
        return Server([*self.command(line), "--mllp-listen", ANY_PORT], self.folder, environment())

    @contextmanager
    def serving(self) -> Iterator[None]:
        self.running = self.start(f"serve --config {POLICY}")
        try:
            yield
        finally:
            self.server.stop()
            self.running = None

    def measure(self, act: Callable[["Site"], Cost | None]) -> Cost:
        """Times an act that does not time itself, and adds what the server did meanwhile."""
        server_cpu = self.running.cpu if self.running else float
        before, start = server_cpu(), time.perf_counter()
        cost = act(self) or Cost(time.perf_counter() - start)
        return cost._replace(cpu=cost.cpu + server_cpu() - before)
