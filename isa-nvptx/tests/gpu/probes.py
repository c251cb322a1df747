#!/usr/bin/env python3
"""Runs the probes of single instructions that the test `write_probes` has put into a folder, on an NVIDIA GPU.

Each probe is a module that starts with `// BLOCKS THREADS BYTES INSTRUCTION`, and a zero byte ends it. Its kernel takes a
buffer for so many bytes of results, and one with the operands. The file `results` gets that line and those bytes for each.
"""

import argparse
import ctypes
import functools
import os
import sys
from pathlib import Path

import driver


@functools.cache
def operands(folder: Path) -> bytes:
    """Their address. They lie outside the arena, so that they are copied only once."""
    data = (folder / "operands").read_bytes()
    address = driver.handle("cuMemAlloc_v2", ctypes.c_size_t(len(data)))
    driver.call("cuMemcpyHtoD_v2", address, data, ctypes.c_size_t(len(data)))
    return bytes(address)


def run(folder: Path, probe: bytes) -> bytes:
    blocks, threads, size = map(int, probe.split(maxsplit=4)[1:4])
    with driver.loaded(probe) as module:
        arguments: list[bytes | driver.Buffer] = [driver.Buffer(bytes(size)), operands(folder)]
        prepared = driver.Prepared(module, driver.Launch("k", [blocks, 1, 1], [threads, 1, 1], arguments))
        prepared.start()
        return prepared.result(0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    probes, failures = (folder / "probes").read_bytes().split(b"\0")[:-1], 0
    with (folder / "results").open("wb") as results:
        outcomes = driver.each(functools.partial(run, folder), probes, os.cpu_count() or 1)
        for probe, outcome in zip(probes, outcomes, strict=True):
            line = probe.partition(b"\n")[0]
            if isinstance(outcome, bytes):
                results.write(line + b"\n" + outcome)
            else:
                failures += 1
                print(f"FAILED {line.decode()}: {outcome}", flush=True)
    print(f"{len(probes) - failures} probes ran, {failures} failed")
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
