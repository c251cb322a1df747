"""Compiles a corpus of kernels with opsmith and with llc, and compares their time and their code."""

import json
import re
import statistics
from dataclasses import dataclass
from pathlib import Path

from measuring import Command, Results, Tools, output, side_by_side

TARGETS = ["gfx1100", "gfx942", "sm_80"]
# Each set has the suites that it is drawn from, and takes one in so many of their modules.
SETS = {"hashcat": (["hashcat"], 1), "tinygrad": (["tinygrad"], 1), "small": (["core", "piglit", "builtins"], 30)}


@dataclass
class Kernel:
    """A module of IR, and what each compiler has made of it."""

    module: Path
    ours: Path
    theirs: Path


Compiled = dict[tuple[str, str], list[Kernel]]


def is_ptx(cpu: str) -> bool:
    return cpu.startswith("sm_")


def llc(cpu: str, module: Path, out: Path) -> Command:
    flags = ["-mtriple=nvptx64-nvidia-cuda", "-mattr=+ptx87"] if is_ptx(cpu) else ["-mtriple=amdgcn-amd-amdhsa"]
    return ["llc-22", "-O2", f"-mcpu={cpu}", *flags, *["-filetype=obj"] * (out.suffix == ".o"), module, "-o", out]


def compile_all(tools: Tools, corpus: Path, results: Results) -> Compiled:
    compiled: Compiled = {}
    for cpu in TARGETS:
        for name, (suites, step) in SETS.items():
            modules = [module for suite in suites for module in sorted((corpus / cpu / suite).glob("*.ll"))][::step]
            if not modules:
                raise FileNotFoundError(f"there is no {corpus / cpu / suites[0]}/*.ll")
            ours, theirs = (".ptx", ".llc.ptx") if is_ptx(cpu) else (".hsaco", ".o")
            stems = [tools.scratch / f"{cpu}-{name}-{index}" for index in range(len(modules))]
            kernels = [
                Kernel(module, stem.with_suffix(ours), stem.with_suffix(theirs))
                for module, stem in zip(modules, stems, strict=True)
            ]
            pairs: list[tuple[Command, Command]] = [
                ([tools.opsmith, "compile", "--cpu", cpu, one.module, "-o", one.ours], llc(cpu, one.module, one.theirs))
                for one in kernels
            ]
            label = f"compile {name} kernels, {cpu}" * (cpu != "gfx942")
            results.add("compile", side_by_side(cpu, f"{len(kernels)} {name} kernels", pairs, label))
            compiled[cpu, name] = kernels
    return compiled


def amdgpu_figures(tools: Tools, files: list[Path]) -> list[dict[str, int]]:
    keys = {"size": "instructions", "registers": "vgprs", "scratch": "scratch_bytes", "occupancy": "occupancy"}
    entries = json.loads(output([tools.opsmith, "stats", "--json", *files]))
    entries.sort(key=lambda entry: (files.index(Path(entry["file"])), entry["name"]))
    return [
        {own: entry[key] for own, key in keys.items()} | {"cycles": entry["looped_cycles"]["total"]}
        for entry in entries
    ]


def ptxas_figures(tools: Tools, cpu: str, module: Path) -> dict[str, int]:
    cubin = module.with_suffix(".cubin")
    report = output([tools.ptxas, "-v", "-arch", cpu, module, "-o", cubin])
    sizes = re.findall(r"^\.text\S*\s+(\d+)", output(["llvm-size-22", "-A", cubin]), re.MULTILINE)
    registers, scratch = (re.findall(pattern, report) for pattern in [r"Used (\d+) reg", r"(\d+) bytes stack frame"])
    return {"size": sum(map(int, sizes)), "registers": max(map(int, registers)), "scratch": max(map(int, scratch))}


def compare_code(tools: Tools, compiled: Compiled, results: Results) -> None:
    for (cpu, name), kernels in compiled.items():
        sides = [kernel.ours for kernel in kernels], [kernel.theirs for kernel in kernels]
        figures = [
            [ptxas_figures(tools, cpu, file) for file in files] if is_ptx(cpu) else amdgpu_figures(tools, files)
            for files in sides
        ]
        pairs = list(zip(*figures, strict=True))
        means = [
            f"{statistics.geometric_mean(max(a[key], 1) / max(b[key], 1) for a, b in pairs):.2f}"
            if key in pairs[0][0]
            else ""
            for key in ["size", "registers", "cycles"]
        ]
        spills = sum(ours["scratch"] > 0 == theirs["scratch"] for ours, theirs in pairs)
        crowded = "" if is_ptx(cpu) else sum(ours["occupancy"] < theirs["occupancy"] for ours, theirs in pairs)
        results.quality.append([cpu, f"{len(pairs)} {name} kernels", *means, str(spills), str(crowded)])
        print("   code ", *results.quality[-1], flush=True)
