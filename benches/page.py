"""Writes the tables and the chart of docs/performance.md."""

import math
import os
import platform
import re
from collections.abc import Iterable
from html import escape
from pathlib import Path

from measuring import Results, Row, Tools, output


def table(titles: list[str], words: int, rows: Iterable[list[str]]) -> str:
    """The first `words` columns hold text, and the others numbers."""
    rule = "|---" * words + "|--:" * (len(titles) - words) + "|"
    title, *lines = ("| " + " | ".join(cells) + " |" for cells in [titles, *rows])
    return "\n".join([title, rule, *lines])


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:,.{2 if seconds < 1e-3 else 1 if seconds < 0.1 else 0}f}"


def ratio(value: float) -> str:
    return f"{value:.{0 if value >= 99.95 else 1}f}x"


def timed(first: str, rows: list[Row]) -> str:
    def cells(row: Row) -> list[str]:
        memory = [f"{peak:.0f}" for peak in row.mebibytes or []]
        return [row.job, row.given, row.peer, *map(milliseconds, row.seconds), f"**{ratio(row.ratio)}**", *memory]

    memory = ["MiB", "peer's MiB"] if rows[0].mebibytes else []
    return table([first, "input", "peer", "ms", "peer's ms", "ratio", *memory], 3, map(cells, rows))


def machine_code(rows: list[Row]) -> str:
    cells: dict[str, list[str]] = {}
    for row in rows:
        cells.setdefault(row.given, [row.given]).append(f"{1e-6 / row.seconds[0]:.1f} (**{ratio(row.ratio)}**)")
    return table(["code", *dict.fromkeys(row.job for row in rows)], 1, cells.values())


def machine(tools: Tools) -> str:
    def version(command: str) -> str:
        return str(re.findall(r"\d+\.\d+(?:\.\d+)?", output([command, "--version"]))[0])

    names = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = re.sub(r"\((R|TM)\)", "", names[0]) if names else platform.machine()
    versions = f"Rust {version('rustc')}, LLVM {version('llc-22')} and ptxas {version(tools.ptxas)}"
    size = tools.opsmith.stat().st_size / 1e6
    return f"Measured on {os.cpu_count()} cores ({processor}) under Linux, with {versions}.\nThe `opsmith` binary has {size:.1f} MB."


def chart(rows: list[Row]) -> str:
    """A bar for each ratio. It has a background of its own, so that it reads on light and dark pages."""
    width, left, right, top, step = 760, 318, 700, 72, 25
    tick = next(tick for tick in [5, 10, 20, 50, 100, 1000] if max(row.ratio for row in rows) <= 6 * tick)
    most, bottom = tick * math.ceil(max(row.ratio for row in rows) / tick), top + step * len(rows)

    def x_of(value: float) -> float:
        return round(left + (right - left) * value / most, 1)

    def text(x: float, y: float, words: str, style: str) -> str:
        return f'<text x="{x}" y="{y}" {style}>{escape(words)}</text>'

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{bottom + 36}" font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" rx="6" fill="#ffffff"/>',
        text(
            20, 30, "How many times as fast opsmith is as its peer", 'font-size="16" font-weight="bold" fill="#1f2328"'
        ),
        text(20, 50, "CPU time, of whole processes unless marked otherwise; the peer is in brackets", 'fill="#59636e"'),
    ]
    for value in range(0, most + 1, tick):
        parts.append(f'<path d="M{x_of(value)} {top - 4}V{bottom}" stroke="#d1d9e0"/>')
        parts.append(text(x_of(value), bottom + 18, f"{value}x", 'text-anchor="middle" fill="#59636e"'))
    for index, row in enumerate(rows):
        y, colour = top + step * index, "#0969da" if row.peer == "llc" else "#1a7f64"
        parts.append(text(left - 8, y + 13, f"{row.label} ({row.peer})", 'text-anchor="end" fill="#1f2328"'))
        parts.append(f'<rect x="{left}" y="{y}" width="{x_of(row.ratio) - left:.1f}" height="17" fill="{colour}"/>')
        parts.append(text(x_of(row.ratio) + 5, y + 13, ratio(row.ratio), 'font-weight="bold" fill="#1f2328"'))
    return "\n".join([*parts, "</svg>\n"])


def write(page: Path, tools: Tools, results: Results) -> None:
    """Replaces what stands between each `<!-- NAME -->` and the next `<!-- end -->`."""
    quality = ["target", "input", "instructions", "registers", "cycles", "new spills", "fewer waves"]
    slowdowns = [
        [row.given, *map(milliseconds, row.seconds), ratio(1 / row.ratio)] for row in results.timed["emulator"]
    ]
    blocks = {
        "machine": machine(tools),
        "compile": timed("target", results.timed["compile"]),
        "library": timed("target", results.timed["library"]),
        "quality": table(quality, 2, results.quality),
        "commands": timed("job", results.timed["commands"]),
        "errors": timed("job", results.timed["errors"]),
        "machine-code": machine_code(results.timed["machine-code"]),
        "emulator": table(["target", "ms", "native ms", "as long"], 1, slowdowns),
    }
    block = re.compile(r"<!-- ([\w-]+) -->\n.*?<!-- end -->", re.DOTALL)
    page.write_text(block.sub(lambda old: f"<!-- {old[1]} -->\n{blocks[old[1]]}\n<!-- end -->", page.read_text()))
    shown = [
        row for name in ["compile", "library", "commands", "machine-code"] for row in results.timed[name] if row.label
    ]
    page.with_suffix(".svg").write_text(chart(shown))
