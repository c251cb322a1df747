#!/usr/bin/env python3
"""Times opsmith and LLVM 22, each in its own process, on the instructions of some code objects."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
# Each of our passes, and the one of LLVM's that it is held against.
PASSES = {"decode": "decode", "first-decode": "decode", "decode+print": "decode+print", "assemble": "assemble"}


def cargo(verb: str, *arguments: str | Path) -> list[str | Path]:
    return ["cargo", verb, "--quiet", "--manifest-path", HERE.parent / "Cargo.toml", *arguments]


def output(command: list[str | Path], given: str = "") -> str:
    return subprocess.run(command, input=given, stdout=subprocess.PIPE, text=True, check=True).stdout


def llvm_facts(mode: str, cpu: str, lines: list[str]) -> list[list[str]]:
    # By default LLVM cannot decode gfx12's 16-bit halves.
    name = f"{cpu}-true16" if re.fullmatch(r"gfx12\w\w", cpu) else cpu
    return [line.split("\t") for line in output([HERE / "llvm_facts", mode, name], "\n".join(lines)).splitlines()]


def instructions(objects: list[Path], cpu: str) -> list[str]:
    """A row of bytes and LLVM's text for each instruction, without padding and what LLVM cannot decode."""
    target = ["--cpu", cpu.removesuffix("-wave64")] + ["--wave64"] * cpu.endswith("-wave64")
    listing = output(cargo("run", "--release", "--", "disasm", *target, *objects))
    listed = re.findall(r"^\t(?!s_code_end|\.|.*: 00000000$).*// \w+:((?: [0-9A-F]{8})+)", listing, re.MULTILINE)
    codes = [b"".join(bytes.fromhex(word)[::-1] for word in words.split()).hex(" ") for words in listed]
    rows = ["\t".join(row[:2]) for row in llvm_facts("decode", cpu, codes) if len(row) > 2 and "/*" not in row[1]]
    print(f"{len(rows)} instructions; {len(codes) - len(rows)} more that LLVM cannot decode are left out", flush=True)
    return rows


def our_rates(table: Path, cpu: str, count: int, results: Path) -> list[float]:
    settings = {"OPSMITH_BENCH_CODE": str(table), "OPSMITH_BENCH_CPU": cpu, "CRITERION_HOME": str(results)}
    command = cargo("bench", "-p", "opsmith-benches", "--bench", "machine_code")
    subprocess.run(command, env=os.environ | settings, stdout=sys.stderr, check=True)
    estimates = [json.loads((results / "machine_code" / name / "new/estimates.json").read_text()) for name in PASSES]
    return [count / estimate["median"]["point_estimate"] * 1e9 for estimate in estimates]


def llvm_rates(rows: list[str], cpu: str) -> list[float]:
    rates = {name: float(rate.split()[0]) for name, rate in llvm_facts("bench", cpu, rows)}
    return [rates[name] for name in PASSES.values()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cpu", default="gfx1100", help="such as gfx1100 or gfx1100-wave64")
    parser.add_argument("--keep", type=Path, metavar="FILE", help="save the instructions, for OPSMITH_BENCH_CODE")
    parser.add_argument("objects", type=Path, nargs="+", help="ELF objects or code objects for that processor")
    options = parser.parse_args()
    rows = instructions(options.objects, options.cpu)
    if not rows:
        sys.exit("compare.py: the objects hold no instructions")
    with tempfile.TemporaryDirectory() as scratch:
        table = (options.keep or Path(scratch, "code.tsv")).resolve()
        table.write_text("".join(row + "\n" for row in rows))
        ours = our_rates(table, options.cpu, len(rows), Path(scratch))
    print("| million instructions/s | opsmith | LLVM | ratio |\n|---|--:|--:|--:|")
    for name, our_rate, llvm_rate in zip(PASSES, ours, llvm_rates(rows, options.cpu), strict=True):
        print(f"| {name} | {our_rate / 1e6:.2f} | {llvm_rate / 1e6:.3f} | {our_rate / llvm_rate:.1f} |")


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"compare.py: {error}")
