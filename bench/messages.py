"""Reads the benchmark's messages, in the lower case that the models were trained on."""

import json
from pathlib import Path


def read_labelled(path: Path) -> tuple[list[str], list[str]]:
    """Returns texts and labels. A label is empty if the line has none."""
    with path.open() as lines:
        rows = [json.loads(line) for line in lines if line.strip()]
    return [" ".join(row["text"].lower().split()) for row in rows], [row.get("label", "") for row in rows]
