#!/usr/bin/env python3
"""Writes the tables in docs/benchmarks.md and the chart docs/speed.svg from docs/results/*.json.

The table of NAME.json replaces what stands between <!-- NAME --> and <!-- /NAME -->, or is added at
the end. With files as arguments, it only prints their tables.
"""

import json
import math
import re
import statistics
import sys
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

DOCS = Path(__file__).parents[2] / "docs"
RESULTS = DOCS / "results"

# The bars and the grey have a contrast of at least 3 to 1 on white and on black alike.
STYLE = """text { font: 13px sans-serif; fill: #767676 } line { stroke: #888; stroke-opacity: .35 }
.title { font-weight: bold } .even { stroke-opacity: 1 }
@media (prefers-color-scheme: dark) { text { fill: #9a9a9a } }"""
COLOURS = ["#2f81d8", "#c9700a", "#2b9a66"]
WIDTH, LEFT, RIGHT, BAR, GAP = 720, 140, 660, 13, 7


def time_text(seconds: float) -> str:
    for unit, size in (("µs", 1e-6), ("ms", 1e-3)):
        if seconds < 999.5 * size:
            return f"{seconds / size:#.3g}".rstrip(".") + " " + unit
    return f"{seconds:.2f} s"


def ratio_text(ratio: float) -> str:
    return f"{ratio:.{2 if ratio < 2 else 1 if ratio < 20 else 0}f}"


def backends_of(results: Any) -> list[str]:
    return list({name: None for row in results["workloads"].values() for name in row["nnrun"]})


def ratios_of(row: Any) -> dict[str, float]:
    """For each backend, the best peer's time over nnrun's."""
    if not row["peers"]:
        return {}
    return {name: min(row["peers"].values()) / it["seconds"] for name, it in row["nnrun"].items()}


def table(results: Any) -> str:
    """A ratio is bold where the peer wins. Without peers it shows the host's memory instead."""
    backends, has_peers = backends_of(results), bool(results["peers"])
    head = ["Workload", *["Best peer"] * has_peers]
    for backend in backends:
        head += [f"`{backend}`", "Ratio" if has_peers else "Peak host MiB"]
    lines = [head, ["---"] * len(head)]
    for name, row in results["workloads"].items():
        cells = [f"`{name}`"]
        if has_peers:
            form = min(row["peers"], key=row["peers"].get, default=None)
            cells.append(f"{time_text(row['peers'][form])}, {form}" if form else "none")
        for backend in backends:
            ours, ratio = row["nnrun"].get(backend, {}), ratios_of(row).get(backend)
            cells.append(time_text(ours["seconds"]) if ours else "failed")
            if ratio:
                cells.append(ratio_text(ratio) if ratio >= 1 else f"**{ratio_text(ratio)}**")
            else:
                cells.append(f"{ours['peak_bytes'] / 2**20:,.0f}" if "peak_bytes" in ours else "")
        lines.append(cells)
    if has_peers and results["kind"] != "sweep":
        exact = [row for name, row in results["workloads"].items() if not name.endswith("-fast")]
        lines.append(["Geometric mean, exact math", ""])
        for backend in backends:
            ratios = [ratios_of(row).get(backend) for row in exact]
            mean = statistics.geometric_mean(filter(None, ratios)) if all(ratios) else None
            lines[-1] += ["", ratio_text(mean) if mean else ""]
    hardware = ", ".join([*dict.fromkeys(results["devices"].values()), *results["peers"]])
    rows = "".join(f"| {' | '.join(cells)} |\n" for cells in lines)
    return f"{rows}\n{hardware}.\n" if hardware else rows


def text(x: float, y: float, words: str, anchor: str = "start", kind: str = "") -> str:
    place = f'x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"'
    return f'<text {place} class="{kind}">{escape(words)}</text>'


def panel(label: str, results: Any, top: float, ticks: list[float]) -> tuple[list[str], float]:
    """Bars that start at 1, on a logarithmic axis. Returns the SVG's elements, and their bottom."""

    def x_of(ratio: float) -> float:
        return LEFT + (RIGHT - LEFT) * math.log(ratio / ticks[0], ticks[-1] / ticks[0])

    backends = backends_of(results)
    title = ": ".join([label, *list(results["devices"].values())[:1]])
    parts = [text(8, top + 14, title, kind="title")]
    colours = {name: COLOURS[place % len(COLOURS)] for place, name in enumerate(backends)}
    for place, (name, colour) in enumerate(colours.items()):
        x = WIDTH - 80 * (len(backends) - place)
        parts.append(f'<rect x="{x}" y="{top + 4}" width="11" height="11" fill="{colour}"/>')
        parts.append(text(x + 15, top + 14, name))
    y = first = top + 26
    for name, row in results["workloads"].items():
        ratios = ratios_of(row)
        parts.append(text(8, y + BAR * len(ratios) / 2 + 4, name))
        for backend, ratio in ratios.items():
            start, end = sorted((x_of(1), x_of(ratio)))
            size = f'width="{max(end - start, 1):.1f}" height="{BAR - 1}"'
            parts.append(f'<rect x="{start:.1f}" y="{y}" {size} fill="{colours[backend]}"/>')
            x, anchor = (end + 4, "start") if ratio >= 1 else (start - 4, "end")
            parts.append(text(x, y + BAR - 2, f"{ratio_text(ratio)}×", anchor))
            y += BAR
        y += GAP
    for tick in ticks:
        x, kind = x_of(tick), "even" if tick == 1 else ""
        parts.insert(0, f'<line x1="{x:.1f}" x2="{x:.1f}" y1="{first}" y2="{y}" class="{kind}"/>')
        parts.append(text(x, y + 14, f"{tick:g}×", "middle"))
    return parts, y + 34


def chart(all_results: dict[str, Any]) -> str:
    rows = [row for results in all_results.values() for row in results["workloads"].values()]
    powers = [math.log2(ratio) for row in rows for ratio in [0.5, 2, *ratios_of(row).values()]]
    ticks = [2.0**power for power in range(math.floor(min(powers)), math.ceil(max(powers)) + 1)]
    caption = "nnrun's speed over that of the fastest form of PyTorch or JAX"
    parts, top = [f"<title>{caption}</title>", f"<style>{STYLE}</style>"], 4.0
    for label, results in sorted(all_results.items()):
        own, top = panel(label, results, top, ticks)
        parts += own
    parts.append(text((LEFT + RIGHT) / 2, top, caption, "middle"))
    frame = f'width="{WIDTH}" height="{top + 10:.0f}" viewBox="0 0 {WIDTH} {top + 10:.0f}"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>', *parts, "</svg>\n"])


def write_docs() -> None:
    page = DOCS / "benchmarks.md"
    words = page.read_text()
    charted = {}
    for file in sorted(RESULTS.glob("*.json")):
        results = json.loads(file.read_text())
        opening, closing = f"<!-- {file.stem} -->", f"<!-- /{file.stem} -->"
        block = f"{opening}\n{table(results)}{closing}"
        old = re.search(f"{re.escape(opening)}.*?{re.escape(closing)}", words, re.DOTALL)
        words = words.replace(old[0], block) if old else f"{words}\n{block}\n"
        if results["kind"] == "standard" and results["peers"]:
            charted[file.stem] = results
    page.write_text(words)
    if charted:
        (DOCS / "speed.svg").write_text(chart(charted))


if __name__ == "__main__":
    for name in sys.argv[1:]:
        print(table(json.loads(Path(name).read_text())))
    if not sys.argv[1:]:
        write_docs()
