"""Whether memory stays flat under lasting load, with every role in one process on one core."""

import math
import os
import time
from concurrent.futures import ThreadPoolExecutor

from sized.rig import Rig, cpu_seconds, megabytes
from timed.process import Server, metric

LOAD, BACKLOG, HISTORY = 0.7, 5_000, 30_000


def capacity(rig: Rig, server: Server) -> float:
    """Returns the most that it keeps up with. Messages that come one by one each cost a sync, and a backlog's do not."""
    start = time.monotonic()
    rig.send(BACKLOG, math.inf, "--nats", server.nats)
    server.settle()
    burst, start = BACKLOG / (time.monotonic() - start), time.monotonic()
    rig.send(BACKLOG, burst, "--nats", server.nats)
    server.settle()
    steady = BACKLOG / (time.monotonic() - start)
    print(f"a second, through to tickets: {burst:.0f} from a backlog, and {steady:.0f} that come one by one")
    return steady


def soak(rig: Rig, minutes: int) -> None:
    (rig.folder / "kwanza.yaml").write_text(f"retention: {{max_events: {HISTORY}}}\n")
    server = rig.serve("data", core=min(os.sched_getaffinity(0)))
    rate, pid = LOAD * capacity(rig, server), server.process.pid
    print(f"now {rate:.0f} a second, with a history of {HISTORY}\n")
    print("| Minute | Results | Backlog | Cores | MB |\n|---|---|---|---|---|")
    with ThreadPoolExecutor() as pool:
        start = time.monotonic()
        sending = pool.submit(rig.send, int(rate * 60 * minutes), rate, "--nats", server.nats)
        for minute in range(1, minutes + 1):
            used, memory = cpu_seconds(pid), []
            while time.monotonic() < start + 60 * minute:
                time.sleep(1)
                memory.append(megabytes(pid))
            results, backlog = metric(server.http, "results_total"), metric(server.http, "backlog|reader_backlog")
            cores, span = (cpu_seconds(pid) - used) / 60, f"{min(memory):.0f} to {max(memory):.0f}"
            print(f"| {minute} | {results:.0f} | {backlog:.0f} | {cores:.2f} | {span} |", flush=True)
        sending.result()
