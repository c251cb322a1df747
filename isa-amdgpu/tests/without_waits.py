#!/usr/bin/env python3
"""Strips llc's kernels of their waits and nops, and judges what `asm --insert-waits` makes of them.

Each must pass `check`, and give the corpus's answers in the emulator. Kernels that order memory are left out.
"""

import argparse
import importlib
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

GUARD = re.compile(r"\s+(s_nop|v_nop|s_wait\w*)\b")
READS_PC = re.compile(r"\s+s_get_?pc_")
ENDS_ADDRESS = re.compile(r"@hi\b|>>32|@rel64|@gotpcrel\b")


def stripped(assembly: str) -> str:
    """The addends after `s_getpc` count the bytes in between, so those stay."""
    lines, in_address = [], False
    for line in assembly.splitlines(keepends=True):
        in_address = bool(READS_PC.match(line)) or (in_address and not ENDS_ADDRESS.search(line))
        if in_address or not GUARD.match(line):
            lines.append(line)
    return "".join(lines)


def run(*command: object) -> str:
    return subprocess.run([str(word) for word in command], capture_output=True, text=True, check=True).stdout


def fault(ir: Path, launches: list[Path], args: argparse.Namespace, folder: Path) -> str | None:
    kit, judge = importlib.import_module("kit"), importlib.import_module("judge")
    source, code = folder / "kernel.s", folder / "kernel.hsaco"
    try:
        run(*(word for word in kit.llc_command(args.target, ir, source) if word != "-filetype=obj"))
        source.write_text(stripped(source.read_text()))
        run(args.tool, "asm", "--cpu", args.target, "--insert-waits", source, "-o", code)
        run(args.tool, "check", code)
        for launch in launches:
            answer = run(args.tool, "run", code, "--launch", launch)
            if why := judge.first_difference(json.loads(launch.read_text()), answer):
                return f"{launch.name}: {why}"
    except subprocess.CalledProcessError as error:
        return str(error.stderr).partition("\n")[0]
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool")
    parser.add_argument("--kit", type=Path, required=True, help="the folder with the kernel corpus's scripts")
    parser.add_argument("--corpus", type=Path, required=True)
    parser.add_argument("--target", required=True)
    parser.add_argument("--every", type=int, default=1)
    args = parser.parse_args()
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(args.kit))
    orders_memory = importlib.import_module("plant_hazards").ORDERS_MEMORY
    cases = importlib.import_module("kit").load_cases(args.corpus, args.target, every=args.every)
    cases = [case for case in cases if not orders_memory.search(case.ir.read_text())]
    with tempfile.TemporaryDirectory() as folder:
        faults = [f"{case.name}: {why}" for case in cases if (why := fault(case.ir, case.launches, args, Path(folder)))]
    print(*faults, f"{len(cases) - len(faults)} of {len(cases)} kernels pass without their own waits", sep="\n")
    return int(bool(faults) or not cases)


if __name__ == "__main__":
    sys.exit(main())
