#!/usr/bin/env python3
"""Times opsmith beside llvm-mc or llvm-objdump, one process for each file, and measures their memory."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path


def cpu_seconds(command: list[str]) -> float:
    """User and system time of a command that must succeed. Its output goes to a new file."""
    with tempfile.TemporaryFile() as output:
        redirection = [(os.POSIX_SPAWN_DUP2, output.fileno(), 1)]
        _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ, file_actions=redirection), 0)
    if status != 0:
        sys.exit(f"files.py: `{' '.join(command)}` failed")
    return usage.ru_utime + usage.ru_stime


def peak_mib(command: list[str]) -> float:
    # A child of this script would start with the peak of Python itself.
    done = subprocess.run(["time", "-f%M", *command], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    return int(done.stderr.split()[-1]) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--opsmith", default=str(Path(__file__).resolve().parents[1] / "target/release/opsmith"))
    parser.add_argument("--cpu", help="assemble sources for this processor; without it, disassemble objects")
    parser.add_argument("-I", dest="folders", action="append", default=[], metavar="DIR")
    parser.add_argument("--runs", type=int, default=3, help="each time is the median of so many")
    parser.add_argument("files", type=Path, nargs="+")
    options = parser.parse_args()
    tools = [[options.opsmith, "disasm"], ["llvm-objdump-22", "-d"]]
    if options.cpu:
        flags = ["-triple=amdgcn-amd-amdhsa", f"-mcpu={options.cpu}", "-filetype=obj", "-o", "-"]
        flags += [f"-I{folder}" for folder in options.folders]
        # By default LLVM does not read gfx12's 16-bit halves.
        halves = ["-mattr=+real-true16"] * options.cpu.startswith("gfx12")
        tools = [[options.opsmith, "asm", *flags], ["llvm-mc-22", *halves, *flags]]
    ours, theirs = 0.0, 0.0
    for path in options.files:
        runs = [[cpu_seconds([*tool, str(path)]) for tool in tools] for _ in range(options.runs)]
        our_time, their_time = map(statistics.median, zip(*runs, strict=True))
        ours, theirs = ours + our_time, theirs + their_time
    largest = max(options.files, key=lambda path: path.stat().st_size)
    our_peak, their_peak = (peak_mib([*tool, str(largest)]) for tool in tools)
    print("| files | opsmith s | LLVM s | ratio | opsmith MiB | LLVM MiB |\n|--:|--:|--:|--:|--:|--:|")
    times = f"{ours:.3f} | {theirs:.2f} | {theirs / ours:.1f}"
    print(f"| {len(options.files)} | {times} | {our_peak:.1f} | {their_peak:.0f} |")


if __name__ == "__main__":
    main()
