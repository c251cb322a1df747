#!/usr/bin/env python3
"""Times the kernels of a corpus on an NVIDIA GPU, as opsmith and as llc compile them.

A figure is the median over the replays of a graph of launches, divided by their number. The two sides take turns.
"""

import argparse
import ctypes
import json
import statistics
import subprocess
import sys
from pathlib import Path

import cases
import driver

LAUNCHES = 200
ROUNDS = 3
REPLAYS = 7


def microseconds(ptx: bytes, written: cases.Written) -> list[float]:
    with driver.loaded(ptx) as module:
        prepared = driver.Prepared(module, cases.launch_of(written))
        if why := cases.difference(written, prepared):
            sys.exit(f"error: {written['kernel']}: {why}")
        stream, graph = driver.handle("cuStreamCreate", 0), ctypes.c_void_p()
        driver.call("cuStreamBeginCapture_v2", stream, 0)
        for _ in range(LAUNCHES):
            prepared.start(stream)
        driver.call("cuStreamEndCapture", stream, ctypes.byref(graph))
        replay = driver.handle("cuGraphInstantiateWithFlags", graph, ctypes.c_uint64(0))
        start, end = (driver.handle("cuEventCreate", 0) for _ in range(2))
        times, milliseconds = [], ctypes.c_float()
        for _ in range(1 + REPLAYS):
            driver.call("cuEventRecord", start, stream)
            driver.call("cuGraphLaunch", replay, stream)
            driver.call("cuEventRecord", end, stream)
            driver.call("cuEventSynchronize", end)
            driver.call("cuEventElapsedTime", ctypes.byref(milliseconds), start, end)
            times.append(1000 * milliseconds.value / LAUNCHES)
        driver.call("cuGraphExecDestroy", replay)
        return times[1:]


def of_llc(options: argparse.Namespace, source: Path) -> bytes:
    """It is kept beside the source, for a machine that has no LLVM."""
    path = source.with_suffix(".llc.ptx")
    if not path.exists():
        subprocess.run(cases.kit.llc_command(options.target, source, path), check=True)
    return path.read_bytes()


def main() -> None:
    options, ratios = cases.parser(__doc__).parse_args(), []
    sides = [(case, cases.compiled(options, case.ir), of_llc(options, case.ir)) for case in cases.chosen(options)]
    print(f"{'microseconds':40}{'opsmith':>9}{'llc':>9}{'ratio':>7}")
    for case, *texts in sides:
        written = json.loads(case.launches[0].read_text())
        rounds = [[microseconds(ptx, written) for ptx in texts] for _ in range(ROUNDS)]
        ours, theirs = (statistics.median(time for one in rounds for time in one[side]) for side in (0, 1))
        ratios.append(ours / theirs)
        print(f"{case.name:40}{ours:9.2f}{theirs:9.2f}{ratios[-1]:7.3f}", flush=True)
    print(f"geometric mean {statistics.geometric_mean(ratios):.3f}, from {min(ratios):.3f} to {max(ratios):.3f}")


if __name__ == "__main__":
    main()
