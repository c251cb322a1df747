#!/usr/bin/env python3
"""Holds the verdicts in nvptx/verdicts.tsv and nvptx/lines.tsv, and the printer, against NVIDIA's ptxas."""

import argparse
import os
import random
import re
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

VERDICTS = Path(__file__).resolve().parent / "nvptx" / "verdicts.tsv"
LINES = VERDICTS.with_name("lines.tsv")
# These hold the PTX text, or its line numbers, or the command line.
ABOUT_THE_TEXT = re.compile(
    r".*\.(nv_debug_(ptx_txt|line_sass|info_reg_\w+)|note\.nv\.tkinfo|strtab|symtab|shstrtab)\b.*"
)
# These have a size, but no bytes in the file: NOBITS, and CUDA's global, local and shared memory.
NO_BITS = {8, 0x70000007, 0x70000009, 0x7000000A}


def assemble(ptxas: str, text: str, *options: str) -> bytes | None:
    # Only relocatable code may leave names undefined, and only the other kind has its shared memory checked.
    if re.search(r"\.extern\s+\.(?!shared)|\.unified", text):
        options += ("-c",)
    target = re.search(r"\.target\s+(?:sm|compute)_(\w+)", text)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "m.ptx").write_text(text)
        command = [ptxas, "-w", "-arch", f"sm_{target[1] if target else 90}", *options, "m.ptx", "-o", "m.cubin"]
        done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
        return Path(folder, "m.cubin").read_bytes() if done.returncode == 0 else None


def sections(cubin: bytes) -> dict[str, bytes | int]:
    """The content of each section, or its size if it has none."""
    (table,), (count, names) = struct.unpack_from("<Q", cubin, 0x28), struct.unpack_from("<HH", cubin, 0x3C)
    headers = [struct.unpack_from("<II16xQQ", cubin, table + 64 * index) for index in range(count)]
    found: dict[str, bytes | int] = {}
    for name, kind, start, size in headers:
        first = headers[names][2] + name
        text = cubin[first : cubin.index(0, first)].decode()
        if not ABOUT_THE_TEXT.fullmatch(text):
            found[text] = size if kind in NO_BITS else cubin[start : start + size]
    return found


def reprint_fault(ptxas: str, printer: str, path: Path) -> str | None:
    printed = subprocess.run([printer, path], capture_output=True, text=True, check=False)
    if printed.returncode != 0:
        return printed.stderr.partition("\n")[0]
    before, after = (assemble(ptxas, text) for text in (path.read_text(), printed.stdout))
    if before is None or after is None:
        return f"{path}: ptxas refuses it {'as it is' if before is None else 'once it is printed'}"
    old, new = sections(before), sections(after)
    changed = [name for name in old | new if old.get(name) != new.get(name)]
    return f"{path}: {', '.join(changed)} changed" if changed else None


def verdict_fault(ptxas: str, row: str) -> str | None:
    verdict, column, case = row.split("\t")
    target, _, version = column.partition("@")
    header = f".version {version}\n.target {target}\n.address_size 64\n" if column != "-" else ""
    text = header + (".entry k()\n" if case.startswith("{") else "") + case.replace("\\n", "\n") + "\n"
    if re.match(r"sm_([56]\d|7[02])@", column):
        ptxas = os.environ["PTXAS12"]
    return row if (assemble(ptxas, text, "-O0") is not None) != (verdict == "legal") else None


def legal_lines(ptxas: str, column: str, lines: list[str]) -> set[str]:
    """Those that the front end takes. It reads an older target as it does for sm_75, the first that it has code for."""
    target, version = column.removeprefix("sm_").split("@")
    head = f".version {version}\n.target sm_{target}\n{LINES.with_name('frame.ptx').read_text()}"
    architecture = f"compute_{target if int(target.rstrip('af')) >= 75 else 75}"
    with tempfile.TemporaryDirectory() as folder:
        while True:
            scoped = (f"{{ {'.reg .b128 %q<4>; ' * ('%q' in line)}{line} }}\n" for line in lines)
            Path(folder, "m.ptx").write_text(f"{head}{''.join(scoped)}}}\n")
            command = [ptxas, "-w", "-arch", architecture, "m.ptx"]
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
            if done.returncode == 0:
                return set(lines)
            numbers = {int(number) for number in re.findall(r"m\.ptx, line (\d+); (?:error|fatal)", done.stderr)}
            left = [line for number, line in enumerate(lines, head.count("\n") + 1) if number not in numbers]
            if left == lines:
                sys.exit(f"against_ptxas.py: for {column}, ptxas fails without naming a line:\n{done.stderr}")
            lines = left


def judge_lines(ptxas: str, rewrite: bool) -> int:
    """Asks about each line of the table in each column, and counts the rows that say something else."""
    text = LINES.read_text().splitlines()
    comments = [row for row in text if row[0] == "#"]
    header, *rows = text[len(comments) :]
    lines = [row.rpartition("\t")[2] for row in rows]
    columns = [legal_lines(ptxas, column, lines) for column in header.split()]
    judged = [f"{''.join('01'[line in legal] for legal in columns)}\t{line}" for line in lines]
    if rewrite:
        LINES.write_text("".join(f"{row}\n" for row in [*comments, header, *judged]))
        return 0
    wrong = [row for row, stated in zip(judged, rows, strict=True) if row != stated]
    print(*wrong, f"{len(rows) - len(wrong)} passed, {len(wrong)} failed", sep="\n")
    return len(wrong)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="$PTXAS12 names release 12, for targets below sm_75.")
    parser.add_argument("--ptxas", default="ptxas")
    parser.add_argument("--sample", type=int, metavar="N", help="take only so many rows or files")
    modes = parser.add_subparsers(dest="mode", required=True)
    modes.add_parser("verdicts", help="ptxas must agree with each row")
    lines = modes.add_parser("lines", help="ptxas must agree with each cell")
    lines.add_argument("--rewrite", action="store_true", help="fill in the cells, after adding lines or columns")
    reprint = modes.add_parser("reprint", help="each module must give the same cubin when it is printed back")
    reprint.add_argument("printer", help="the example `reprint`")
    reprint.add_argument("files", nargs="+")
    options = parser.parse_args()

    if options.mode == "lines":
        sys.exit(judge_lines(options.ptxas, options.rewrite) > 0)
    is_table = options.mode == "verdicts"
    cases = [row for row in VERDICTS.read_text().splitlines() if row[0] != "#"] if is_table else options.files
    cases = random.Random(0).sample(cases, min(options.sample or len(cases), len(cases)))
    failed = 0
    for case in cases:
        fault = (
            verdict_fault(options.ptxas, case)
            if is_table
            else reprint_fault(options.ptxas, options.printer, Path(case))
        )
        if fault:
            failed += 1
            print(fault, flush=True)
    print(f"{len(cases) - failed} passed, {failed} failed")
    sys.exit(failed > 0)


if __name__ == "__main__":
    main()
