"""Runs the criterion benches of the library, and LLVM's machine-code layer on the same instructions."""

import json
import re
import shutil
from pathlib import Path

from commands import cpu_of
from kernels import TARGETS, Compiled
from measuring import Results, Row, Tools, output

# Each of our passes, and the one of LLVM's that it is held against.
PASSES = {"decode": "decode", "first-decode": "decode", "decode+print": "decode+print", "assemble": "assemble"}
MAX_INSTRUCTIONS = 100_000


def llvm_facts(mode: str, cpu: str, lines: list[str]) -> list[list[str]]:
    # By default LLVM cannot decode gfx12's 16-bit halves.
    name = f"{cpu}-true16" if re.fullmatch(r"gfx12\w\w", cpu) else cpu
    answer = output([Path(__file__).with_name("llvm_facts"), mode, name], "\n".join(lines))
    return [line.split("\t") for line in answer.splitlines()]


def instructions(tools: Tools, objects: list[Path], cpu: str) -> list[str]:
    """A row of bytes and LLVM's text for each instruction, without padding and what LLVM cannot decode."""
    listing = output([tools.opsmith, "disasm", *objects])
    listed = re.findall(r"^\t(?!s_code_end|\.|.*: 00000000$).*// \w+:((?: [0-9A-F]{8})+)", listing, re.MULTILINE)
    codes = [
        b"".join(bytes.fromhex(word)[::-1] for word in words.split()).hex(" ") for words in listed[:MAX_INSTRUCTIONS]
    ]
    return ["\t".join(row) for row in llvm_facts("decode", cpu, codes) if "/*" not in row[1]]


def time_library(tools: Tools, compiled: Compiled, objects: list[Path], results: Results) -> None:
    inputs, estimates = tools.scratch / "inputs", tools.scratch / "criterion"
    # Shipped code serves where there is some, and llc's for the other processors.
    code: dict[str, list[Path]] = {}
    for file in objects:
        code.setdefault(cpu_of(tools, file).split(":")[0], []).append(file)
    for cpu in TARGETS[:2]:
        code.setdefault(cpu, [kernel.theirs for name in ["tinygrad", "hashcat"] for kernel in compiled[cpu, name]])
    rows = {cpu: instructions(tools, code[cpu], cpu) for cpu in sorted(code, key=lambda cpu: (len(cpu), cpu))}
    (inputs / "machine_code").mkdir(parents=True)
    for cpu, own in rows.items():
        (inputs / "machine_code" / f"{cpu}.tsv").write_text("".join(row + "\n" for row in own))
    for cpu in TARGETS:
        (inputs / "compile" / cpu).mkdir(parents=True)
        for kernel in compiled[cpu, "tinygrad"]:
            shutil.copy(kernel.module, inputs / "compile" / cpu)
    output(["env", f"OPSMITH_BENCH_INPUTS={inputs}", f"CRITERION_HOME={estimates}", tools.benches, "--bench"])

    def seconds(group: str, name: str) -> float:
        estimate = json.loads((estimates / group / name / "new/estimates.json").read_text())
        return float(estimate["median"]["point_estimate"]) / 1e9

    for cpu in TARGETS:
        count = len(compiled[cpu, "tinygrad"])
        whole = next(row for row in results.timed["compile"] if row.job == cpu and "tinygrad" in row.given)
        each = (seconds("compile", cpu) / count, whole.seconds[1] / count)
        label = "compile tinygrad in process, gfx1100" * (cpu == "gfx1100")
        results.add("library", Row(cpu, "a tinygrad kernel, on average", "llc", each, label=label))
    for cpu, own in rows.items():
        rates = {name: float(rate.split()[0]) for name, rate in llvm_facts("bench", cpu, own)}
        for name, theirs in PASSES.items():
            label = "decode in process, gfx1100" * ((cpu, name) == ("gfx1100", "decode"))
            each = (seconds(cpu, name) / len(own), 1 / rates[theirs])
            results.add("machine-code", Row(name, f"{cpu}, {len(own):,} instructions", "LLVM", each, label=label))
    for cpu in ["gfx1100", "sm_80"]:
        results.add("emulator", Row("run", cpu, "native", (seconds("matmul", cpu), seconds("matmul", "native"))))
