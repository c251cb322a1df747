#!/usr/bin/env python3
"""Holds the memory model of `opsmith compile` against llc's, for each ordering, scope and address space.

Cache policies, write-backs and invalidations must be llc's, in llc's order. Between them, opsmith must wait for at
least the counters that llc waits for.
"""

import argparse
import re
import subprocess
import sys
from collections.abc import Iterator

TARGETS = "gfx600 gfx700 gfx803 gfx900 gfx908 gfx90a gfx942 gfx950 gfx1010 gfx1030 gfx1100 gfx1201 gfx1250"
SCOPES = ["singlethread", "wavefront", "workgroup", "agent", ""]
COUNTERS = {"vm": "load", "vs": "store", "lgkm": "ds", "load": "load", "store": "store", "ds": "ds", "x": "x"}

# A load, a store and an access of workgroup memory are outstanding at the first mark.
KERNEL = """
define amdgpu_kernel void @k{index}(ptr addrspace(1) %g0, ptr addrspace(3) %l0, {pointer} %p0) {{
  %g = call ptr addrspace(1) asm "", "=v,0"(ptr addrspace(1) %g0)
  %l = call ptr addrspace(3) asm "", "=v,0"(ptr addrspace(3) %l0)
  %p = call {pointer} asm "", "=v,0"({pointer} %p0)
  %v = call i32 asm "", "=v,0"(i32 1)
  %before = load i32, ptr addrspace(1) %g
  store i32 %v, ptr addrspace(3) %l
  %next = getelementptr i32, ptr addrspace(1) %g, i32 64
  store i32 %v, ptr addrspace(1) %next
  call void asm sideeffect "s_nop 13", "~{{memory}}"()
  {body}
  call void asm sideeffect "s_nop 14", "~{{memory}}"()
  call void asm sideeffect "", "v,v,v,v,v,v"(i32 %before, i32 {result}, ptr addrspace(1) %g, ptr addrspace(3) %l,
    {pointer} %p, i32 %v)
  ret void
}}
"""


def cases(has_flat: bool) -> Iterator[tuple[str, str]]:
    """Each pointer type, and an instruction on `%p`."""
    for space in [1, 3, *[0] * has_flat]:
        pointer = f"ptr addrspace({space})"
        for how, metadata in [("volatile", ""), ("", ", !nontemporal !0")]:
            yield pointer, f"%r = load {how} i32, {pointer} %p{metadata}"
            yield pointer, f"store {how} i32 %v, {pointer} %p{metadata}"
        for scope in (f'syncscope("{name}")' if name else "" for name in SCOPES):
            for order in ["monotonic", "acquire", "release", "acq_rel", "seq_cst"]:
                tail = f"{scope} {order}"
                if order not in ("release", "acq_rel"):
                    yield pointer, f"%r = load atomic i32, {pointer} %p {tail}, align 4"
                if order not in ("acquire", "acq_rel"):
                    yield pointer, f"store atomic i32 %v, {pointer} %p {tail}, align 4"
                if order != "monotonic" and space == 1:
                    yield pointer, f"fence {tail}"
                yield pointer, f"%r = atomicrmw xchg {pointer} %p, i32 %v {tail}"
                yield pointer, f"%unused = atomicrmw add {pointer} %p, i32 %v {tail}"
                swap = f"%pair = cmpxchg {pointer} %p, i32 %v, i32 %v {tail} monotonic"
                yield pointer, swap + "\n  %r = extractvalue { i32, i1 } %pair, 0"


def outline(text: str) -> tuple[list[str], list[set[str]]]:
    """The accesses and cache controls in `text`, and the counters that are waited for around them."""
    steps: list[str] = []
    waits: list[set[str]] = [set()]
    for line in text.splitlines():
        mnemonic, _, rest = line.partition(";")[0].strip().partition(" ")
        if mnemonic.startswith("s_wait"):
            names = re.findall(r"([a-z]+)cnt\(0\)", rest)
            if re.search(r"\b0x0$", rest):
                names += re.findall(r"_([a-z]+)cnt", mnemonic)
            waits[-1] |= {COUNTERS[name] for name in names if name in COUNTERS}
        elif re.match(r"(global|flat|buffer|ds)_", mnemonic):
            policy = re.findall(r"\b(?:[gsd]lc|scc|sc[01]|nt|th:\w+|scope:\w+)\b", rest)
            is_access = re.search(r"load|store|atomic|^ds_", mnemonic)
            steps.append(" ".join(["access" if is_access else mnemonic, *policy]))
            waits.append(set())
    return steps, waits


def marked(command: list[str], source: str) -> list[str]:
    text = subprocess.run(command, input=source, stdout=subprocess.PIPE, text=True, check=True).stdout
    return re.findall(r"s_nop 13\n(.*?)s_nop 14\n", text, re.DOTALL)


def differences(tool: str, llc: str, target: str) -> Iterator[str]:
    chosen = list(cases(has_flat=target != "gfx600"))
    kernels = (
        KERNEL.format(index=index, pointer=pointer, body=body, result="%r" if "%r =" in body else "%v")
        for index, (pointer, body) in enumerate(chosen)
    )
    source = 'target triple = "amdgcn-amd-amdhsa"\n' + "".join(kernels) + "!0 = !{i32 1}\n"
    ours = marked([tool, "compile", "--cpu", target, "-"], source)
    theirs = marked([llc, f"-mcpu={target}", "-O1"], source)
    for (_, body), own, other in zip(chosen, ours, theirs, strict=True):
        (steps, waits), (expected_steps, expected_waits) = outline(own), outline(other)
        if steps != expected_steps or not all(map(set.issuperset, waits, expected_waits)):
            yield f"{target}: {body.splitlines()[0]}\n  opsmith: {steps} {waits}\n  llc: {expected_steps} {expected_waits}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool")
    parser.add_argument("--llc", default="llc-22")
    parser.add_argument("--target", nargs="+", default=TARGETS.split())
    args = parser.parse_args()
    found = [line for target in args.target for line in differences(args.tool, args.llc, target)]
    print(*found, f"{len(found)} differences on {len(args.target)} processors", sep="\n")
    return int(bool(found))


if __name__ == "__main__":
    sys.exit(main())
