"""Times `kwanza replay` of a stored history against `kwanza triage --file`, while live messages come."""

import argparse
import json
import os
import random
import re
import subprocess
import tempfile
import threading
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

LIVE_RATE = 50


def write_history(path: Path, texts: list[str], count: int, gap: float) -> None:
    rng = random.Random(1)
    with path.open("w") as out:
        for n in range(count):
            message = {"id": f"{path.stem}-{n}", "from": f"+2547{rng.randrange(10**8):08}", "text": rng.choice(texts)}
            print(json.dumps(message | {"received_at": round(1000 * (1.7e9 + n * gap))}), file=out)


def measure(command: list[str]) -> tuple[float, float]:
    """Returns a command's seconds and its peak megabytes."""
    start, process = time.perf_counter(), subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


@contextmanager
def running(command: list[str], output: int | None = None) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(command, stdout=output, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def live_traffic(kwanza: str, nats: list[str], file: Path) -> Iterator[list[float]]:
    """Collects the seconds from each live message's acceptance until a reader has its result."""
    latencies: list[float] = []
    send = [kwanza, "replay", "--file", str(file), "--to", "kwanza.in.sms", "--speed", "1", *nats]
    with running([kwanza, "tail", "--json", "-n", "0", *nats], subprocess.PIPE) as tail, running(send):

        def listen() -> None:
            for line in tail.stdout or []:
                latencies.append(time.time() - datetime.fromisoformat(json.loads(line)["accepted_at"]).timestamp())

        threading.Thread(target=listen, daemon=True).start()
        while len(latencies) < LIVE_RATE:
            time.sleep(0.1)
        latencies.clear()
        yield latencies


def await_results(http: str) -> None:
    while 'kwanza_backlog{kind="sms"} 0\n' not in urllib.request.urlopen(f"http://{http}/metrics").read().decode():
        time.sleep(1)


def main(kwanza: str, model: str, texts: Path, count: int, config: str | None, work: Path) -> None:
    lines = [json.loads(line)["text"] for line in texts.read_text().splitlines()]
    history, live = work / "history.jsonl", work / "live.jsonl"
    write_history(history, lines, count, 1)
    write_history(live, lines, 3600 * LIVE_RATE, 1 / LIVE_RATE)
    if not config:
        config = str(work / "kwanza.yaml")
        subprocess.run([kwanza, "init", "--model", model, "--config", config], check=True)
        with open(config, "a") as policy:
            policy.write("desk: off\n")  # which would still be making tickets of the history
    engine = ["--model", model, "--config", config]
    serve = [kwanza, "serve", "--data", str(work / "data"), "--listen", "127.0.0.1:0", "--nats-listen", "127.0.0.1:0"]
    with running(serve + engine) as server:
        url, http = next(m for line in server.stderr or [] if (m := re.search(r"nats=(\S+) http=(\S+)", line))).groups()
        nats = ["--nats", url]
        subprocess.run([kwanza, "send", "--file", str(history), *nats], check=True)
        await_results(http)
        _, alone = measure([kwanza, "triage", "hello", *engine])
        with live_traffic(kwanza, nats, live) as latencies:
            file_seconds, _ = measure([kwanza, "triage", "--file", str(history), *engine])
            latencies.clear()
            replay = [kwanza, "replay", "--sequences", f"1-{count}", "--require", "changed==0", *nats, *engine]
            seconds, peak = measure(replay)
            waits = sorted(latencies)
    print(f"triage --file: {file_seconds:.1f} s; replay: {seconds:.1f} s, or {seconds / file_seconds:.2f} times that")
    print(f"no decision changed; peak memory {peak:.0f} MB, of which {alone:.0f} MB is the model")
    median, p99 = (1000 * waits[int(share * len(waits))] for share in (0.5, 0.99))
    print(f"{len(waits)} live messages meanwhile: median {median:.0f} ms, p99 {p99:.0f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kwanza")
    parser.add_argument("model")
    parser.add_argument("texts", type=Path)
    parser.add_argument("--count", type=int, default=1_000_000)
    parser.add_argument("--config")
    with tempfile.TemporaryDirectory() as folder:
        main(**vars(parser.parse_args()), work=Path(folder))
