"""Runs kwanza and its peers side by side, on the same messages and weights, in alternating rounds."""

import argparse
import hashlib
import itertools
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from messages import read_labelled
from streams import Worker, fsync_rate, stream_rate

HERE = Path(__file__).parent
CORES = len(os.sched_getaffinity(0))
ROUNDS = 3
GATED, DANGER, UNGATED, SCREEN = "kwanza", "kwanza, with danger intents", "kwanza, gate off", "kwanza, screen alone"


def grid(**choices: Any) -> list[dict[str, Any]]:
    return [dict(zip(choices, values, strict=True)) for values in itertools.product(*choices.values())]


def peer_settings(device: str) -> dict[str, list[dict[str, Any]]]:
    """Returns what an expert would try for each peer that runs the encoder."""
    if device == "cuda":
        shared = {"device": ["cuda"], "batch": [256, 1024], "workers": [1, 3]}
        return {
            "PyTorch fp16": grid(peer=["pytorch"], dtype=["float16"], **shared),
            "ONNX Runtime fp16": grid(peer=["onnxruntime"], graph=["half.onnx"], **shared),
        }
    graphs, each_core = ["plain.onnx", "fused.onnx"], {"batch": [8, 32], "workers": [CORES]}
    dtypes = ["float32"] + ["bfloat16"] * ("_bf16" in Path("/proc/cpuinfo").read_text())
    return {
        "PyTorch": grid(peer=["pytorch"], dtype=dtypes, **each_core),
        "ONNX Runtime int8": grid(peer=["onnxruntime"], graph=graphs, batch=[8, 32], workers={1, CORES}),
        "OpenVINO int8": grid(peer=["openvino"], batch=[8, 32], workers={1, CORES}),
        "hugot int8": grid(peer=["hugot"], graph=graphs, **each_core),
    }


def measure(command: list[Any], cores: int = CORES) -> dict[str, Any]:
    """Runs a command on some cores, and returns the JSON that it prints with its peak memory."""
    pinned = ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores])), *map(str, command)]
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        _, status, usage = os.wait4(subprocess.Popen(pinned, stdout=output, stderr=errors).pid, 0)
        output.seek(0)
        errors.seek(0)
        if status:
            sys.exit(f"{' '.join(pinned)} failed:\n{errors.read().decode()}")
        return {"memory_mb": usage.ru_maxrss / 1024} | dict(json.load(output))


@dataclass
class Entrant:
    name: str
    # command lacks only its last argument, the number of messages: this many times round the file.
    command: list[Any]
    laps: int
    cores: int = CORES
    accuracy: float | None = None
    runs: list[dict[str, Any]] = field(default_factory=list)

    def figures(self) -> dict[str, Any]:
        lone = sorted(ms for run in self.runs for ms in run["pipeline_ms"])
        return {
            "name": self.name,
            "cores": self.cores,
            "accuracy": self.accuracy,
            "rates": [run["pipeline_rate"] for run in self.runs],
            "p50_ms": lone[len(lone) // 2],
            "p99_ms": lone[len(lone) * 99 // 100],
            "memory_mb": max(run["memory_mb"] for run in self.runs),
        }


class Bench:
    def __init__(self, args: argparse.Namespace) -> None:
        self.args, self.test = args, args.messages or args.data / "test.jsonl"
        self.texts, self.labels = read_labelled(self.test)
        # Exports take minutes, so they are kept for the next run on the same weights and data.
        sources = [args.model / "float/model.safetensors", args.data / "train.jsonl", HERE / "export.py"]
        digests = [hashlib.file_digest(path.open("rb"), "sha256").digest() for path in sources]
        self.work: Path = args.tools / f"{args.device}-{hashlib.sha256(b''.join(digests)).hexdigest()[:12]}"
        self.laps = 100 if args.device == "cuda" else 1
        self.tuned: dict[str, dict[str, Any]] = {}

    def prepare(self) -> None:
        self.work.mkdir(parents=True, exist_ok=True)
        if not (self.work / "exported.json").exists():
            say("Exporting the weights, and fitting the n-gram peers")
            command: list[Any] = [
                sys.executable,
                HERE / "export.py",
                self.work,
                self.args.model,
                self.args.data,
                self.args.device,
            ]
            subprocess.run(command, check=True, stdout=sys.stderr)
        (self.work / "exported.json").write_text(json.dumps({"model": str(self.args.model.resolve())}))
        shutil.rmtree(self.work / "screen", ignore_errors=True)
        files = ["--data", self.args.data / "train.jsonl", "--dev", self.args.data / "dev.jsonl"]
        command = [self.args.kwanza, "train", "intents", *files, "--encoder", "none", "--out", self.work / "screen"]
        subprocess.run(command, check=True, capture_output=True)

        counts = Counter(read_labelled(self.args.data / "train.jsonl")[1])
        rare = sorted((intent for intent in counts if counts[intent] >= 50), key=lambda i: (counts[i], i))[:3]
        policies = {
            "gated": (self.args.model, []),
            "danger": (self.args.model, rare),
            "screen": (self.work / "screen", []),
        }
        for name, (model, danger) in policies.items():
            intents = {intent: "emergency" if intent in danger else "normal" for intent in counts}
            policy = {
                "model": str(model.resolve()),
                "device": "cpu" if name == "screen" else self.args.device,
                "intents": intents,
            }
            (self.work / f"{name}.yaml").write_text(json.dumps(policy))

    def peer(self, setting: dict[str, Any]) -> list[Any]:
        program = [self.args.tools / "hugot"] if setting["peer"] == "hugot" else [sys.executable, HERE / "peers.py"]
        return [*program, self.work, json.dumps(setting), self.test]

    def kwanza(self, name: str, policy: str, laps: int, *flags: str, cores: int = CORES) -> Entrant:
        chosen = ["--config", self.work / f"{policy}.yaml", "--json", *flags]
        command = [self.args.kwanza, "bench", *chosen, "--no-stream", "--file", self.test, "--messages"]
        entrant = Entrant(name, command, laps, cores)
        if all(self.labels):
            scores = measure([self.args.kwanza, "eval", *chosen, "--data", self.test])
            entrant.accuracy = scores["accuracy"]
            if "gate" in scores:
                say(f"{name}: the gate's cost is {scores['gate']}")
        return entrant

    def entrants(self) -> list[Entrant]:
        entrants = []
        for name, settings in peer_settings(self.args.device).items():
            trial = min(len(self.texts), 600) * self.laps
            self.tuned[name] = max(settings, key=lambda s: measure([*self.peer(s), trial])["pipeline_rate"])
            say(f"{name} is fastest with {self.tuned[name]}")
            entrants.append(Entrant(name, self.peer(self.tuned[name]), self.laps))
        entrants.append(self.kwanza(UNGATED, "gated", self.laps, "--no-gate"))
        if not self.args.messages:
            entrants += [self.kwanza(GATED, "gated", 4 * self.laps), self.kwanza(DANGER, "danger", 4 * self.laps)]
        if not self.args.messages and self.args.device == "cpu":
            entrants += [
                Entrant("scikit-learn SVM", self.peer({"peer": "svm"}), 10, cores=1),
                Entrant("fastText", self.peer({"peer": "fasttext"}), 100, cores=1),
                self.kwanza(SCREEN, "screen", 100, cores=1),
            ]
        return entrants

    def race(self) -> list[dict[str, Any]]:
        entrants = self.entrants()
        for _, entrant in itertools.product(range(ROUNDS), entrants):
            run = measure([*entrant.command, entrant.laps * len(self.texts)], entrant.cores)
            entrant.runs.append(run)
            if "answers" in run and all(self.labels):
                entrant.accuracy = statistics.mean(a == b for a, b in zip(run["answers"], self.labels, strict=True))
            say(f"  {entrant.name}: {run['pipeline_rate']:,.0f} a second")
        return [entrant.figures() for entrant in entrants]

    def race_streams(self, figures: list[dict[str, Any]]) -> dict[str, list[float]]:
        in_python = [f for f in figures if f["name"] in self.tuned and self.tuned[f["name"]]["peer"] != "hugot"]
        fastest = max(in_python, key=lambda f: statistics.median(f["rates"]))["name"]

        def python(setting: dict[str, Any], processes: int) -> Worker:
            return lambda url: [[sys.executable, HERE / "worker.py", self.work, json.dumps(setting), url]] * processes

        def ours(policy: str) -> Worker:
            config = self.work / f"{policy}.yaml"
            return lambda url: [[self.args.kwanza, "serve", "--nats", url, "--listen", "", "--config", config]]

        def rate(worker: Worker, count: int, ack_wait: float | None) -> float:
            return stream_rate(self.args.tools, self.args.kwanza, self.work, self.texts, count, worker, ack_wait)

        light = (python({"peer": "fasttext", "pull": pull}, count) for pull in (250, 1000) for count in {1, CORES})
        workers = {
            "Python with the encoder": (python(self.tuned[fastest] | {"pull": 500}, 1), 2000, 300),
            GATED: (ours("gated"), 20_000, None),
            DANGER: (ours("danger"), 10_000, None),
            "Python with fastText": (max(light, key=lambda worker: rate(worker, 50_000, 300)), 100_000, 300),
            SCREEN: (ours("screen"), 100_000, None),
        }
        rates: dict[str, list[float]] = {name: [] for name in workers}
        for _, name in itertools.product(range(ROUNDS), workers):
            rates[name].append(rate(*workers[name]))
            say(f"  stream to stream, {name}: {rates[name][-1]:,.0f} a second")
        return rates


def say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kwanza", type=Path, required=True)
    parser.add_argument("--tools", type=Path, required=True, help="holds hugot and nats-server, and keeps exports")
    parser.add_argument("--model", type=Path, required=True)
    parser.add_argument("--data", type=Path, required=True, help="holds train.jsonl, dev.jsonl and test.jsonl")
    parser.add_argument("--messages", type=Path, help="time only the encoders, on this file")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--out", type=Path, required=True, help="where the figures go, as JSON")
    args = parser.parse_args()

    os.environ["CI"] = "true"  # keeps OpenVINO from sending usage statistics
    os.environ["PYTHONWARNINGS"] = "ignore"
    bench = Bench(args)
    bench.prepare()
    figures = bench.race()
    run = {"data": args.data.resolve().name, "entrants": figures, "encoder_peers": list(bench.tuned)}
    if not args.messages and args.device == "cpu":
        run |= {"streams": bench.race_streams(figures), "fsyncs": fsync_rate(bench.work)}
    args.out.write_text(json.dumps(run))


if __name__ == "__main__":
    main()
