"""Times a worker from stored messages to stored results, on a NATS server that syncs every write."""

import asyncio
import json
import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

# A worker is the commands that run it, given the server's URL.
Worker = Callable[[str], list[list[Any]]]


def fsync_rate(folder: Path) -> float:
    with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
        start = time.perf_counter()
        for _ in range(500):
            file.write(bytes(512))
            os.fsync(file.fileno())
        return 500 / (time.perf_counter() - start)


@contextmanager
def running(command: list[Any]) -> Iterator[None]:
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.terminate()


async def until(url: str, *conditions: Callable[[Any], Any]) -> list[float]:
    """Returns the time at which each condition came true, in turn."""
    import nats

    async def ignore(_: Exception) -> None:
        pass

    connection = await nats.connect(url, error_cb=ignore, reconnect_time_wait=0.2)
    times = []
    async with asyncio.timeout(900):
        for condition in conditions:
            while not await condition(connection.jetstream()):
                await asyncio.sleep(0.01)
            times.append(time.perf_counter())
    await connection.close()
    return times


def stream_rate(
    tools: Path, kwanza: Path, work: Path, texts: list[str], count: int, worker: Worker, ack_wait: float | None
) -> float:
    """Times from the first delivery to the last result. ack_wait is for a worker that cannot extend it."""
    from nats.js.errors import NotFoundError

    async def prepared(js: Any) -> bool:
        try:
            return bool(await js.consumer_info("KWANZA_SMS", "triage"))
        except NotFoundError:
            return False

    async def lengthened(js: Any) -> bool:
        config = (await js.consumer_info("KWANZA_SMS", "triage")).config
        config.ack_wait = ack_wait or config.ack_wait
        return bool(await js.add_consumer("KWANZA_SMS", config))

    async def begun(js: Any) -> bool:
        return bool((await js.consumer_info("KWANZA_SMS", "triage")).delivered.stream_seq)

    async def finished(js: Any) -> bool:
        return bool((await js.stream_info("KWANZA_ROUTED")).state.messages == count)

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url = f"nats://127.0.0.1:{port}"
    with tempfile.TemporaryDirectory(dir=work) as scratch, ExitStack() as stack:
        config, inputs = Path(scratch, "nats.conf"), Path(scratch, "inputs.jsonl")
        config.write_text(f'listen: "127.0.0.1:{port}"\njetstream {{store_dir: "{scratch}", sync_interval: always}}\n')
        rows = ({"id": str(i), "from": "bench", "text": texts[i % len(texts)]} for i in range(count))
        inputs.write_text("".join(json.dumps(row) + "\n" for row in rows))
        stack.enter_context(running([tools / "nats-server", "--config", config]))
        asyncio.run(until(url))
        with running([kwanza, "serve", "--nats", url, "--listen", "", "--config", work / "screen.yaml"]):
            asyncio.run(until(url, prepared))
        asyncio.run(until(url, lengthened))
        subprocess.run([kwanza, "send", "--nats", url, "--file", inputs], check=True, capture_output=True)
        for command in worker(url):
            stack.enter_context(running(command))
        start, end = asyncio.run(until(url, begun, finished))
        return count / (end - start)
