#!/usr/bin/env python3
"""Times `opsmith check` and the front end of ptxas, one process for each module, and measures opsmith's memory."""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

MIB = 1 << 20


def cpu_seconds(command: list[str]) -> float:
    """User and system time of a command that must succeed."""
    quiet = [(os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0)]
    _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ, file_actions=quiet), 0)
    if status != 0:
        sys.exit(f"ptx_check.py: `{' '.join(command)}` failed")
    return usage.ru_utime + usage.ru_stime


def peak_bytes(command: list[str]) -> int:
    # A child of this script would start with the peak of Python itself.
    return 1024 * int(subprocess.run(["time", "-f%M", *command], capture_output=True, check=True).stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--opsmith", default=str(Path(__file__).resolve().parents[1] / "target/release/opsmith"))
    parser.add_argument("--ptxas", default="ptxas")
    parser.add_argument("--runs", type=int, default=5, help="each time is the median of so many")
    parser.add_argument("modules", type=Path, nargs="+")
    options = parser.parse_args()
    print("| module | MB | opsmith ms | ptxas ms | ratio | peak MiB |\n|---|--:|--:|--:|--:|--:|")
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for path in options.modules:
            target = "".join(re.findall(r"\.target\s+sm_(\w+)", path.read_text())[:1])
            ours = [options.opsmith, "check", str(path)]
            # With a virtual architecture, ptxas reads and checks, but makes no code.
            theirs = [options.ptxas, "-arch", f"compute_{target}", str(path), "-o", f"{scratch}/out"]
            runs = [(cpu_seconds(ours), cpu_seconds(theirs)) for _ in range(options.runs)]
            our_time, their_time = map(statistics.median, zip(*runs, strict=True))
            rows.append((path.name, path.stat().st_size, our_time, their_time, peak_bytes(ours)))
    _, sizes, our_times, their_times, peaks = zip(*rows, strict=True)
    for name, size, our, their, peak in [*rows, ("all", sum(sizes), sum(our_times), sum(their_times), max(peaks))]:
        print(
            f"| {name} | {size / 1e6:.2f} | {our * 1e3:.1f} | {their * 1e3:.0f} | {their / our:.1f} | {peak / MIB:.1f} |"
        )


if __name__ == "__main__":
    main()
