"""What a start costs, and what steady traffic does."""

import statistics
import time
from pathlib import Path

from sized.rig import Rig, cpu_seconds, family, megabytes
from timed import inputs
from timed.process import metric, until

SECONDS = 40


def start(rig: Rig) -> None:
    times, peaks = [], []
    for n in range(7):
        server = rig.serve(f"empty{n}")
        rig.run("send", "--nats", server.nats, "natokwa na damu nyingi")
        times.append(time.perf_counter() - server.start)
        if "EMERGENCY" not in (rig.folder / "stdout").read_text():
            raise SystemExit("the first message was not routed")
        peaks.append(megabytes(server.process.pid, "VmHWM"))
        server.stop()
    print(f"to the first routed message: median {statistics.median(times):.2f} s, slowest {max(times):.2f} s")
    print(f"peak memory: at most {max(peaks):.0f} MB")


def sizes(rig: Rig) -> None:
    print("| A second | Process | Cores | MB | Bytes of disk a message |\n|---|---|---|---|---|")
    for rate in (1, 120):
        server = rig.serve(f"one{rate}")
        steady(rig, rate, {"all in one": server.process.pid}, [server.http], rig.folder / f"one{rate}", server.nats)
        server.stop()
    inputs.write(rig.folder / "labelled.jsonl", inputs.labelled())
    rig.run("train", "intents", "--data", "labelled.jsonl", "--encoder", "none", "--out", "screen")
    members = rig.cluster("--model", "screen", "--config", str(inputs.STARTER / "policy.yaml"))
    pids = {name: member.pid for name, member in members.items()}
    watched = [members[name].address for name in ("triage1", "desk1")]
    steady(rig, 1160, pids, watched, rig.folder / "cluster", rig.environment["KWANZA_NATS"])


def steady(rig: Rig, rate: int, pids: dict[str, int], watched: list[str], data: Path, nats: str) -> None:
    rig.send(3 * rate, rate, "--nats", nats)  # warms up
    used, disk = {name: cpu_seconds(pid) for name, pid in pids.items()}, {name: stored(data, name) for name in pids}
    began = time.monotonic()
    rig.send(SECONDS * rate, rate, "--nats", nats)
    until("the backlog", lambda: not sum(metric(address, "backlog|reader_backlog") for address in watched), 0.1)
    if (late := time.monotonic() - began - SECONDS) > 2:
        print(f"| {rate} | (fell {late:.0f} s behind) | | | |")
    for name, pid in pids.items():
        cores = (cpu_seconds(pid) - used[name]) / SECONDS
        memory = megabytes(pid) if name != "postgres" else sum(megabytes(p, "Pss", "smaps_rollup") for p in family(pid))
        growth = (stored(data, name) - disk[name]) / (SECONDS * rate)
        print(f"| {rate} | {name} | {cores:.2f} | {memory:.0f} | {growth:.0f} |", flush=True)


def stored(data: Path, name: str) -> int:
    """Leaves out the logs that are written ahead, which stop growing."""
    files = (data if name == "all in one" else data / name).rglob("*")
    lasting = (file for file in files if not any(log in str(file) for log in ("$SYS", "pg_wal", "-wal", "/obs/")))
    return sum(file.stat().st_size for file in lasting if file.is_file())
