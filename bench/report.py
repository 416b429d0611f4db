"""Prints the figures of compare.py, and draws accuracy against speed beside them as SVG.

usage: report.py FIGURES
"""

import json
import statistics
import sys
from pathlib import Path
from typing import Any

from compare import DANGER, GATED, SCREEN, UNGATED


def ratio(ours: list[float], theirs: list[float]) -> str:
    """Rates drift, so each round is compared with itself."""
    rounds = sorted(a / b for a, b in zip(ours, theirs, strict=True))
    return f"{statistics.median(rounds):.2f}x ({rounds[0]:.2f} to {rounds[-1]:.2f})"


def print_tables(run: dict[str, Any]) -> None:
    print(f"{'':30}{'cores':>6}{'accuracy':>10}{'a second':>10}{'p50 ms':>9}{'p99 ms':>9}{'peak MB':>9}")
    for e in run["entrants"]:
        accuracy = "" if e["accuracy"] is None else f"{e['accuracy']:.2%}"
        costs = f"{statistics.median(e['rates']):10,.0f}{e['p50_ms']:9.3f}{e['p99_ms']:9.3f}{e['memory_mb']:9,.0f}"
        print(f"{e['name']:30}{e['cores']:6}{accuracy:>10}{costs}")
    rates = {e["name"]: e["rates"] for e in run["entrants"]}
    fastest = max(run["encoder_peers"], key=lambda name: statistics.median(rates[name]))
    print()
    for ours, theirs in ((GATED, fastest), (DANGER, fastest), (UNGATED, fastest), (SCREEN, "fastText")):
        if ours in rates:
            print(f"{ours} / {theirs}: {ratio(rates[ours], rates[theirs])}")
    if streams := run.get("streams"):
        print(f"\nStream to stream, on a disk that syncs {run['fsyncs']:,.0f} times a second:")
        for name, rounds in streams.items():
            peer = streams["Python with fastText" if name == SCREEN else "Python with the encoder"]
            print(f"{name:30}{statistics.median(rounds):10,.0f}  {ratio(rounds, peer) if 'kwanza' in name else ''}")


def draw(run: dict[str, Any], path: Path) -> None:
    from matplotlib import pyplot, ticker, transforms

    pyplot.rcParams.update({"font.size": 10, "svg.fonttype": "none", "svg.hashsalt": "kwanza"})
    figure, axes = pyplot.subplots(figsize=(8, 4.2), layout="constrained")
    points = [(statistics.median(e["rates"]), 100 * e["accuracy"], e) for e in run["entrants"]]
    axes.set(xscale="log", xlabel="messages a second", ylabel=f"accuracy on {run['data']}, %")
    axes.set_xlim(min(p[0] for p in points) / 3, max(p[0] for p in points) * 2)
    axes.scatter(*zip(*(p[:2] for p in points), strict=True), c=[colour(p[2]) for p in points], zorder=3)
    axes.margins(y=0.12)
    axes.xaxis.set_major_formatter(ticker.StrMethodFormatter("{x:,.0f}"))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#eeeeee")
    figure.draw_without_rendering()

    taken = [transforms.Bbox.from_bounds(*axes.transData.transform(p[:2]) - 3, 6, 6) for p in points]
    for rate, accuracy, entrant in points:
        text = entrant["name"] + " (one core)" * (entrant["cores"] == 1)
        for x, y, side in ((7, -3, "left"), (-7, -3, "right"), (7, -15, "left"), (-7, -15, "right"), (0, 9, "center")):
            label = axes.annotate(text, (rate, accuracy), (x, y), textcoords="offset points", ha=side)
            label.set_color(colour(entrant))
            box = label.get_window_extent()
            if side == "center" or not box.count_overlaps(taken) and box.x1 < axes.bbox.x1:
                taken.append(box)
                break
            label.remove()
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def colour(entrant: dict[str, Any]) -> str:
    return "#b3261e" if entrant["name"].startswith("kwanza") else "#4a5560"


def main() -> None:
    figures = Path(sys.argv[1])
    run = json.loads(figures.read_text())
    print_tables(run)
    if all(e["accuracy"] for e in run["entrants"]):
        draw(run, figures.with_suffix(".svg"))
        print(f"\nThe chart is in {figures.with_suffix('.svg')}.")


if __name__ == "__main__":
    main()
