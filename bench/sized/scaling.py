"""What a second replica adds, each on a core of its own and with the starter, whose encoder reads every message."""

import math
import os
import statistics
import time

from sized.rig import Rig
from timed.process import metric, until

MESSAGES, ROUNDS = 20_000, 3


def replicas(rig: Rig) -> None:
    (rig.folder / "kwanza.yaml").write_text("notes: off\ndesk: off\n")
    cores, ratios = sorted(os.sched_getaffinity(0))[:2], []
    for n in range(ROUNDS):
        one, two = drain(rig, f"one{n}", cores[:1]), drain(rig, f"two{n}", cores)
        ratios.append(two / one)
        print(f"one: {one:.0f} a second; two: {two:.0f}; {two / one:.2f} times", flush=True)
    print(f"median: {statistics.median(ratios):.2f} times")


def drain(rig: Rig, name: str, cores: list[int]) -> float:
    """Returns the rate over a whole backlog, from when all replicas are up. The NATS server shares their cores."""
    streams = rig.serve(name, "--roles", "janitor")
    rig.send(MESSAGES * len(cores) // 2, math.inf, "--nats", streams.nats)
    workers = [rig.serve(f"{name}-{core}", "--roles", "triage", "--nats", streams.nats, core=core) for core in cores]

    def routed() -> float:
        return sum(metric(worker.http, "results_total") for worker in workers)

    start, before = time.monotonic(), routed()
    until("the backlog", lambda: not metric(workers[0].http, "backlog"), 0.2)
    rate = (routed() - before) / (time.monotonic() - start)
    for server in [*workers, streams]:
        server.stop()
    return rate
