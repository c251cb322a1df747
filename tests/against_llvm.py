#!/usr/bin/env python3
"""Links sources, and has LLVM's tools and AMD's comgr read the code objects. Each must also come back from its source."""

import argparse
import ctypes
import re
import subprocess
import sys
import tempfile
from pathlib import Path

EXECUTABLE = 8


def output(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode or done.stderr:
        sys.exit(f"against_llvm.py: {' '.join(map(str, command))}: {done.stderr}")
    return done.stdout


def ask_comgr(comgr: ctypes.CDLL, code: bytes, cpu: str, kernels: list[str]) -> None:
    def call(name: str, *arguments: object) -> None:
        if status := getattr(comgr, f"amd_comgr_{name}")(*arguments):
            sys.exit(f"against_llvm.py: comgr's {name} gives status {status}")

    data, metadata, listed, symbol, size = (ctypes.c_uint64() for _ in range(5))
    call("create_data", EXECUTABLE, ctypes.byref(data))
    call("set_data", data, ctypes.c_size_t(len(code)), code)
    name = ctypes.create_string_buffer(200)
    call("get_data_isa_name", data, ctypes.byref(ctypes.c_size_t(len(name))), name)
    call("get_data_metadata", data, ctypes.byref(metadata))
    call("metadata_lookup", metadata, b"amdhsa.kernels", ctypes.byref(listed))
    call("get_metadata_list_size", listed, ctypes.byref(size))
    for kernel in kernels:
        call("symbol_lookup", data, kernel.encode(), ctypes.byref(symbol))
    if cpu not in name.value.decode() or size.value != len(kernels):
        sys.exit(f"against_llvm.py: comgr finds {size.value} kernels for {name.value.decode()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("opsmith")
    parser.add_argument("--cpu", required=True)
    parser.add_argument("--comgr", type=ctypes.CDLL, metavar="LIBRARY", help="libamd_comgr.so")
    parser.add_argument("sources", type=Path, nargs="+")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        linked, source, again = (Path(folder, name) for name in ("linked.hsaco", "source.s", "again.hsaco"))
        for path in options.sources:
            output(options.opsmith, "asm", "--cpu", options.cpu, path, "-o", linked)
            kernels = re.findall(r"\.symbol: +'?([^'\s]+)", output("llvm-readelf-22", "-n", linked))
            listing = output("llvm-objdump-22", "-D", linked)
            if not kernels or listing.count("\n.end_amdhsa_kernel") < len(kernels):
                sys.exit(f"against_llvm.py: {path}: LLVM does not find the metadata and the descriptor of each kernel")
            if options.comgr:
                ask_comgr(options.comgr, linked.read_bytes(), options.cpu, kernels)
            output(options.opsmith, "disasm", "--source", linked, "-o", source)
            output(options.opsmith, "asm", source, "-o", again)
            dump = ["llvm-readelf-22", "-x.text", "-x.rodata", "-x.note"]
            if output(*dump, linked) != output(*dump, again):
                sys.exit(f"against_llvm.py: {path}: its source gives other bytes")
    print(f"{len(options.sources)} code objects are accepted, and come back from their source")


if __name__ == "__main__":
    main()
