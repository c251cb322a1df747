#!/usr/bin/env python3
"""Measures opsmith and its peers side by side, and writes the tables and the chart of docs/performance.md."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import commands
import in_process
import kernels
import page
from measuring import Results, Tools

ROOT = Path(__file__).resolve().parents[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, required=True, help="a folder of LLVM IR, as TARGET/SUITE/*.ll")
    parser.add_argument("--ptxas", default="ptxas")
    parser.add_argument("--built", type=Path, metavar="DIR", help="take both programs from here, and build nothing")
    parser.add_argument("--page", type=Path, default=ROOT / "docs/performance.md", help="the page to rewrite")
    parser.add_argument("objects", type=Path, nargs="+", help="code objects from shipped libraries")
    options = parser.parse_args()
    if not options.built:
        subprocess.run(["cargo", "build", "--release", "--workspace", "--bins"], cwd=ROOT, check=True)
    built, results = (options.built or ROOT / "target/release").resolve(), Results()
    with tempfile.TemporaryDirectory() as scratch:
        tools = Tools(built / "opsmith", built / "opsmith-benches", options.ptxas, Path(scratch))
        compiled = kernels.compile_all(tools, options.corpus, results)
        kernels.compare_code(tools, compiled, results)
        commands.time_tools(tools, compiled, options.objects, results)
        commands.time_errors(tools, compiled, results)
        in_process.time_library(tools, compiled, options.objects, results)
        page.write(options.page, tools, results)


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"compare.py: {error}")
