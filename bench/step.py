"""Times a training step in PyTorch fp32, on the batch that BenchmarkStep in models/train takes."""

import statistics
import sys
import time

import torch
from transformers import AutoModelForSequenceClassification

ROWS, TOKENS, CLASSES, WARM_UP, STEPS = 32, 24, 60, 1, 4


def median_step(encoder: str) -> float:
    """Like kwanza, it has no dropout inside attention. Unlike kwanza, it is spared the word embeddings."""
    model = AutoModelForSequenceClassification.from_pretrained(
        encoder, num_labels=CLASSES, attention_probs_dropout_prob=0.0
    ).train()
    model.get_input_embeddings().requires_grad_(False)
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(weights, lr=1e-5, fused=True)
    tokens, labels = torch.randint(100, 20_000, (ROWS, TOKENS)), torch.randint(CLASSES, (ROWS,))
    seconds = []
    for _ in range(WARM_UP + STEPS):
        start = time.perf_counter()
        model(tokens, attention_mask=torch.ones_like(tokens), labels=labels).loss.backward()
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        optimizer.step()
        optimizer.zero_grad()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds[WARM_UP:])


if __name__ == "__main__":
    for name in sys.argv[1:]:
        print(f"PyTorch {torch.__version__}, {name}: {median_step(name):.2f} s/step")
