"""Times a kwanza model beside the same weights in stock int8 ONNX Runtime, in alternating rounds.

Stock is PyTorch's exporter and ONNX Runtime's own optimizer and dynamic quantizer. It gets every
fair advantage: batches sorted by length, and the fastest of several graphs, batch sizes and thread layouts.
"""

import argparse
import itertools
import json
import os
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import onnx
import onnxruntime
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from onnxruntime.transformers.optimizer import optimize_model
from tokenizers import Tokenizer
from transformers import AutoModelForSequenceClassification

CORES = len(os.sched_getaffinity(0))
ROUNDS = 3
INPUTS = ["input_ids", "attention_mask"]


def quantized_graphs(checkpoint: Path, work: Path) -> list[Path]:
    model = AutoModelForSequenceClassification.from_pretrained(checkpoint, attn_implementation="eager").eval()
    sample = torch.tensor([[0, 5, 6, 2], [0, 5, 2, 1]])
    plain, fused = work / "plain.onnx", work / "fused.onnx"
    axes = {name: {0: "batch", 1: "tokens"} for name in INPUTS}
    torch.onnx.export(model, (sample, (sample != 1).long()), plain, input_names=INPUTS, dynamic_axes=axes, dynamo=False)
    optimized = optimize_model(str(plain), "bert", model.config.num_attention_heads, model.config.hidden_size)
    optimized.save_model_to_file(str(fused))
    for graph in (plain, fused):
        options = {"DefaultTensorType": onnx.TensorProto.FLOAT}
        quantize_dynamic(graph, graph, per_channel=True, weight_type=QuantType.QInt8, extra_options=options)
    return [plain, fused]


@dataclass
class Stock:
    graph: Path
    batch: int
    workers: int
    tokenizer: Any

    def run(self, texts: list[str]) -> tuple[float, list[int]]:
        """Returns the rate, tokenizing included, and each text's class."""
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = CORES // self.workers
        session = onnxruntime.InferenceSession(self.graph, options, providers=["CPUExecutionProvider"])
        classes = [0] * len(texts)

        def infer(rows: list[int]) -> None:
            length = len(tokens[rows[-1]])
            ids = [tokens[row] + [1] * (length - len(tokens[row])) for row in rows]
            mask = [[1] * len(tokens[row]) + [0] * (length - len(tokens[row])) for row in rows]
            logits = session.run(None, dict(zip(INPUTS, (ids, mask), strict=True)))[0]
            for row, best in zip(rows, logits[:, :-1].argmax(1), strict=True):  # the last class is "none"
                classes[row] = int(best)

        session.run(None, {name: [[1] * 16] * self.batch for name in INPUTS})  # warms up
        start = time.perf_counter()
        tokens = [encoding.ids for encoding in self.tokenizer.encode_batch([text.lower() for text in texts])]
        order = sorted(range(len(texts)), key=lambda row: len(tokens[row]))
        with ThreadPoolExecutor(self.workers) as pool:
            list(pool.map(infer, [order[i : i + self.batch] for i in range(0, len(order), self.batch)]))
        return len(texts) / (time.perf_counter() - start), classes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("kwanza", "model", "data"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
    rows = [json.loads(line) for line in args.data.read_text().splitlines()]
    texts = [row["text"] for row in rows]
    intents = json.loads((args.model / "model.json").read_text())["intents"]
    tokenizer = Tokenizer.from_file(str(args.model / "tokenizer.json"))

    def kwanza(*command: str) -> Any:
        return json.loads(subprocess.check_output([args.kwanza, *command, "--model", args.model, "--json"]))

    with tempfile.TemporaryDirectory() as work:
        settings = itertools.product(quantized_graphs(args.model / "float", Path(work)), (16, 64), {1, CORES})
        stock = max((Stock(*setting, tokenizer) for setting in settings), key=lambda s: s.run(texts)[0])
        print(f"stock at its fastest: {stock.graph.stem} graph, batches of {stock.batch}, {stock.workers} workers")
        rounds = []
        for _ in range(ROUNDS):
            rate, classes = stock.run(texts * 2)
            ours = kwanza("bench", "--file", str(args.data), "--messages", str(2 * len(texts)))
            rounds.append((rate, ours["pipeline_rate"], ours["stream_rate"], ours["latency_p50_ms"]))
            print("stock {:.0f}, kwanza {:.0f}, through JetStream {:.0f} a second; alone {:.1f} ms".format(*rounds[-1]))

    print(f"median of {ROUNDS} rounds on {CORES} cores:")
    print(f"  kwanza / stock       {statistics.median(r[1] / r[0] for r in rounds):.2f}")
    print(f"  JetStream / kwanza   {statistics.median(r[2] / r[1] for r in rounds):.2f}")
    right = statistics.mean(intents[best] == row["label"] for best, row in zip(classes, rows, strict=False))
    print(f"accuracy: stock {right:.2%}, kwanza {kwanza('eval', '--data', str(args.data))['accuracy']:.2%}")


if __name__ == "__main__":
    main()
