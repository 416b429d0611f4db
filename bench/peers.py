"""Runs one peer at one setting, in a process of its own, and prints its figures as JSON.

usage: peers.py WORK SETTING FILE MESSAGES
"""

import gc
import json
import os
import pickle
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from messages import read_labelled

CORES = len(os.sched_getaffinity(0))
LATENCY_SAMPLES = 100

Classify = Callable[[list[str]], list[str]]
Infer = Callable[[dict[str, Any]], Any]


def pytorch(model: Path, setting: dict[str, Any]) -> Infer:
    import torch
    from transformers import AutoModelForSequenceClassification

    torch.backends.cuda.enable_cudnn_sdp(False)  # it compiles again for each shape and thread
    torch.set_num_threads(max(1, CORES // setting["workers"]))
    device, dtype = setting.get("device", "cpu"), getattr(torch, setting["dtype"])
    network = AutoModelForSequenceClassification.from_pretrained(model / "float", dtype=dtype).eval().to(device)

    def infer(inputs: dict[str, Any]) -> Any:
        with torch.inference_mode():
            tensors = {name: torch.from_numpy(array).to(device) for name, array in inputs.items()}
            return network(**tensors).logits.float().cpu().numpy()

    return infer


def onnx_runtime(work: Path, setting: dict[str, Any]) -> Infer:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = max(1, CORES // setting["workers"])
    provider = "CUDAExecutionProvider" if setting.get("device") == "cuda" else "CPUExecutionProvider"
    tuning = {"sdpa_kernel": 19} if "CUDA" in provider else {}  # not cuDNN's attention, as for PyTorch
    session = onnxruntime.InferenceSession(work / setting["graph"], options, providers=[(provider, tuning)])
    if provider not in session.get_providers():
        sys.exit(f"ONNX Runtime has no {provider}")
    types = {each.name: "int32" if each.type == "tensor(int32)" else "int64" for each in session.get_inputs()}
    return lambda inputs: session.run(None, {name: inputs[name].astype(types[name]) for name in types})[0]


def open_vino(work: Path, setting: dict[str, Any]) -> Infer:
    import threading

    import openvino

    config = {"NUM_STREAMS": setting["workers"], "INFERENCE_NUM_THREADS": CORES}
    compiled, own = openvino.Core().compile_model(work / "openvino.xml", "CPU", config), threading.local()

    def infer(inputs: dict[str, Any]) -> Any:
        if not hasattr(own, "request"):
            own.request = compiled.create_infer_request()
        return own.request.infer(inputs, share_inputs=True)[0]

    return infer


def encoder(work: Path, setting: dict[str, Any]) -> Classify:
    """Tokenizes in Rust, sorts by length, and pads each batch only to its own longest."""
    import numpy
    from tokenizers import Tokenizer

    model = Path(json.loads((work / "exported.json").read_text())["model"])
    intents = json.loads((model / "model.json").read_text())["intents"]
    pad = json.loads((model / "float/config.json").read_text())["pad_token_id"]
    tokenizer = Tokenizer.from_file(str(model / "tokenizer.json"))
    runtimes = {"pytorch": (pytorch, model), "onnxruntime": (onnx_runtime, work), "openvino": (open_vino, work)}
    load, source = runtimes[setting["peer"]]
    infer, pool, size = load(source, setting), ThreadPoolExecutor(setting["workers"]), setting["batch"]

    def classify(texts: list[str]) -> list[str]:
        tokens = [encoding.ids for encoding in tokenizer.encode_batch_fast(texts)]
        order, answers = sorted(range(len(texts)), key=lambda row: -len(tokens[row])), [""] * len(texts)

        def run(rows: list[int]) -> None:
            length = len(tokens[rows[0]])
            ids = numpy.array([tokens[row] + [pad] * (length - len(tokens[row])) for row in rows])
            logits = infer({"input_ids": ids, "attention_mask": (ids != pad).astype("int64")})
            for row, best in zip(rows, logits[:, :-1].argmax(1).tolist(), strict=True):  # the last class is "none"
                answers[row] = intents[best]

        list(pool.map(run, [order[i : i + size] for i in range(0, len(order), size)]))
        return answers

    return classify


def load_peer(work: Path, setting: dict[str, Any]) -> Classify:
    if setting["peer"] == "svm":
        svm = pickle.loads((work / "svm.pickle").read_bytes())
        return lambda texts: list(svm.predict(texts))
    if setting["peer"] == "fasttext":
        import fasttext

        model = fasttext.load_model(str(work / "fasttext.bin"))
        return lambda texts: [top[0].removeprefix("__label__") for top in model.predict(texts, k=3)[0]]
    return encoder(work, setting)


def main() -> None:
    classify = load_peer(Path(sys.argv[1]), json.loads(sys.argv[2]))
    texts, count = read_labelled(Path(sys.argv[3]))[0], int(sys.argv[4])
    messages = [texts[i % len(texts)] for i in range(count)]

    def timed(some: list[str]) -> tuple[float, list[str]]:
        start = time.perf_counter()
        answers = classify(some)
        return time.perf_counter() - start, answers

    gc.disable()
    classify(messages[: count // 10])  # warms up
    seconds, answers = timed(messages)
    lone = sorted(1000 * timed([text])[0] for text in messages[: min(LATENCY_SAMPLES, count // 10)])
    print(json.dumps({"pipeline_rate": count / seconds, "pipeline_ms": lone, "answers": answers[: len(texts)]}))


if __name__ == "__main__":
    main()
