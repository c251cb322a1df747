#!/usr/bin/env python3
"""Draws the samples in this folder from the AMDGPU reference kit, which holds LLVM's answers as data.

The kit's own checker says which rows count and what they must give, so the samples follow the same rules.
"""

import argparse
import random
import runpy
from collections.abc import Iterable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

HERE = Path(__file__).resolve().parent
VECTORS = 160
SPELLINGS = 50
REJECTS = 50

Row = list[str]
Checker = dict[str, Any]


def uses(checker: Checker, name: str, text: str, listed: str) -> str:
    """The corrected implicit uses. One on which either answer passes ends in `?`."""
    required, allowed = (
        set(checker["true_uses"](name, text, listed, answer).split(",")) - {""} for answer in (None, "uses: m0,mode")
    )
    return ",".join(register if register in required else f"{register}?" for register in sorted(allowed))


def write(path: Path, rows: Iterable[Row]) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join("\t".join(row) + "\n" for row in rows))


def sample_set(kit: Path, checker: Checker, name: str, seed: int) -> None:
    exceptions = checker["read_exceptions"](HERE / "exceptions.tsv")
    options = SimpleNamespace(vectors=kit / "vectors", exceptions=exceptions)
    vectors, spellings, rejects = (checker["load"](options, kind, name) for kind in ("vectors", "spellings", "rejects"))
    if (kit / "vectors" / f"{name}-true16.tsv.xz").exists():
        # LLVM's default text, without the halves, must still assemble.
        plain = checker["read"](kit / "vectors" / f"{name}.tsv.xz")
        spellings += checker["without_exceptions"](options, name, plain, 1)

    def drawn(rows: list[Row], count: int) -> list[Row]:
        chosen = random.Random(f"{seed} {name}").sample(range(len(rows)), min(count, len(rows)))
        return [rows[index] for index in sorted(chosen)]

    vectors = drawn(vectors, VECTORS)
    write(HERE / name / "vectors.tsv", ([*row[:3], uses(checker, name, row[1], row[3])] for row in vectors))
    write(HERE / name / "spellings.tsv", (row[:2] for row in drawn(spellings, SPELLINGS)))
    write(HERE / name / "rejects.tsv", (row[:1] for row in drawn(rejects, REJECTS)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kit", type=Path, help="the folder with conform.py and vectors/")
    parser.add_argument("sets", nargs="*", help="such as gfx1100 or gfx1100-wave64; default: those already here")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    checker = runpy.run_path(str(options.kit / "conform.py"))
    for name in options.sets or sorted(path.parent.name for path in HERE.glob("*/vectors.tsv")):
        sample_set(options.kit, checker, name, options.seed)
    processors = [line.split("\t") for line in (options.kit / "processors.tsv").read_text().splitlines()[1:]]
    write(HERE / "features.tsv", ([row[0], row[-1]] for row in processors))


if __name__ == "__main__":
    main()
