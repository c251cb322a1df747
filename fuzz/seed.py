#!/usr/bin/env python3
"""Fills fuzz/corpus from the repository's own files, and from what opsmith makes of them."""

import argparse
import hashlib
import re
import struct
import subprocess
import zlib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CPUS = ["gfx600", "gfx803", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201", "gfx1250"]
PTX_HEADER = ".version 9.0\n.target sm_100a\n"


def keep(target: str, content: bytes, cpu: str = "") -> None:
    content = f"{cpu}\n".encode() * bool(cpu) + content
    folder = ROOT / "fuzz/corpus" / target
    folder.mkdir(parents=True, exist_ok=True)
    (folder / hashlib.sha1(content).hexdigest()).write_bytes(content)


def tracked(*patterns: str) -> list[Path]:
    names = subprocess.run(["git", "ls-files", *patterns], cwd=ROOT, capture_output=True, text=True, check=True)
    return [ROOT / name for name in names.stdout.splitlines()]


def snippets(*patterns: str) -> list[str]:
    """The longer string literals of some tests, which are mostly inputs."""
    literal = re.compile(r'r#"(.*?)"#|"((?:[^"\\]|\\.)*)"', re.DOTALL)
    found = [raw or plain for path in tracked(*patterns) for raw, plain in literal.findall(path.read_text())]
    return [
        text.replace("\\n", "\n").replace("\\\n", "").replace('\\"', '"').replace("\\\\", "\\")
        for text in found
        if len(text) > 24
    ]


def write_words(target: str, *patterns: str) -> None:
    """A dictionary of the words in a parser's own string literals."""
    sources = "".join(path.read_text() for path in tracked(*patterns))
    words = sorted(set(re.findall(r'"([\w.%@!<>:=-]{2,40})"', sources, re.ASCII)))
    (ROOT / f"fuzz/corpus/{target}.dict").write_text("".join(f'"{word}"\n' for word in words))


def bundles(cpu: str, code: bytes) -> list[bytes]:
    name = f"hipv4-amdgcn-amd-amdhsa--{cpu}".encode()
    plain = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<4Q", 1, 56 + len(name), len(code), len(name)) + name + code
    packed = zlib.compress(plain)
    return [plain, b"CCOB" + struct.pack("<2H2IQ", 2, 0, 24 + len(packed), len(plain), 0) + packed]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--opsmith", default=str(ROOT / "target/release/opsmith"))
    opsmith = parser.parse_args().opsmith

    def made(given: bytes, *arguments: str) -> bytes:
        return subprocess.run(
            [opsmith, *arguments, "-", "-o", "-"], input=given, capture_output=True, check=False
        ).stdout

    for path in tracked("tests/reference/*/vectors.tsv"):
        cpu = path.parent.name.replace("-wave64", " +wavefrontsize64")
        codes = [line.split("\t")[0] for line in path.read_text().splitlines()]
        for start in range(0, len(codes), 8):
            keep("machine_code", bytes.fromhex(" ".join(codes[start : start + 8])), cpu)
            lines = "\n".join(codes[start : start + 8]).encode()
            keep("assembly", made(lines, "disasm", "--hex", "--cpu", path.parent.name.split("-")[0]), cpu)
    sources = [path.read_text() for path in tracked("*.s", "*.inc")]
    for text in sources + snippets("tests/suite/files/*.rs", "tests/suite/ordering/*.rs"):
        keep("assembly", text.encode(), "gfx1100")
    modules = [path.read_text() for path in tracked("*.ll")]
    for index, text in enumerate(modules + snippets("codegen/tests/*.rs", "isa-*/tests/*.rs")):
        if "define " not in text and " = " in text and "%" in text:
            text = f"define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %a, i32 %b) {{\n{text}\nret void\n}}"
        if "define " in text:
            keep("ir", text.encode(), CPUS[index % len(CPUS)])
            keep("ir", text.replace("amdgpu_kernel", "ptx_kernel").encode(), "sm_80")
    for module in map(str.encode, modules):
        keep("ptx", made(module, "compile", "--cpu", "sm_80"))
        for cpu in CPUS:
            keep("assembly", made(module, "compile", "--cpu", cpu), cpu)
            for kind in ["obj", "hsaco"]:
                code = made(module, "compile", "--cpu", cpu, "--emit", kind)
                for content in [code, *bundles(cpu, code), b"host" + code] if code else []:
                    keep("container", content)
    for text in sources:
        for kind in ["obj", "hsaco"]:
            keep(
                "container",
                made(text.encode(), "asm", "--cpu", "gfx1100", "-I", str(ROOT / "tests/sources"), "--emit", kind),
            )
    frame = (ROOT / "isa-nvptx/tests/nvptx/frame.ptx").read_text()
    rows = [line for path in tracked("isa-nvptx/tests/*.tsv") for line in path.read_text().splitlines() if "\t" in line]
    for row in rows + snippets("isa-nvptx/tests/*.rs"):
        text = row.split("\t")[-1].replace("\\n", "\n")
        if text.startswith("{"):
            text = f".entry k() {text}"
        elif not text.startswith("."):
            text = f"{frame}{text}\n}}"
        keep("ptx", (PTX_HEADER * (".version" not in text) + text).encode())
    for path in tracked("*.ptx"):
        keep("ptx", path.read_bytes())
    for text in [path.read_text() for path in tracked("examples/*.json")] + snippets(
        "tests/*/run.rs", "tests/*/launches.rs"
    ):
        keep("launch", text.encode())
    for block in re.findall(r"```json\n(.*?)```", (ROOT / "docs/emulator.md").read_text(), re.DOTALL):
        keep("launch", block.encode())
    write_words(
        "assembly", "codegen/src/asm", "isa-amdgpu/src/assembler", "isa-amdgpu/src/object", "*amdgpu/*/operands/*"
    )
    write_words("container", "isa-amdgpu/src/object")
    write_words("ir", "codegen/src/llvm", "codegen/core/src/ir", "isa-*/src/compile/*")
    write_words("ptx", "isa-nvptx/src/read", "isa-nvptx/src/tree", "isa-nvptx/defs")


if __name__ == "__main__":
    main()
