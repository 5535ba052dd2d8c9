"""The quality table as a picture."""

from collections.abc import Mapping
from pathlib import Path

_COLOURS = {"BM25 (bm25s)": "#c9ced6", "Vectors alone": "#98a2b0", "LanceDB hybrid": "#5f6b7c", "rmem": "#0b7a63"}


def draw_quality(results: Mapping[str, Mapping[str, float]], measures: Mapping[str, str], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 3.6), dpi=130, layout="constrained")
    axes = figure.subplots()
    shown = [system for system in _COLOURS if all(system in scores for scores in results.values())]
    width = 0.84 / len(shown)
    for number, system in enumerate(shown):
        places = [index + (number - (len(shown) - 1) / 2) * width for index in range(len(results))]
        bars = axes.bar(
            places, [scores[system] for scores in results.values()], width, label=system, color=_COLOURS[system]
        )
        axes.bar_label(bars, fmt="%.2f", fontsize=7, padding=2)
    axes.set_xticks(range(len(results)), [f"{name}\n{measures.get(name, 'nDCG@10')}" for name in results])
    axes.set_ylim(0, 1.05)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=len(shown), frameon=False)
    figure.savefig(path)
