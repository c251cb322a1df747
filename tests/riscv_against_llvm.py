#!/usr/bin/env python3
"""Holds the example `rv32im` against llvm-mc: both must give the same verdict, text and bytes for random words and lines."""

import argparse
import random
import re
import subprocess
import sys

LLVM = ["llvm-mc-22", "-triple=riscv32", "-mattr=+m", "-M", "no-aliases", "-show-encoding"]
MAJOR_OPCODES = [0x03, 0x0F, 0x13, 0x17, 0x23, 0x33, 0x37, 0x63, 0x67, 0x6F, 0x73]
# llvm-mc takes these for any RISC-V, but they are privileged, or of Zicsr and Zifencei.
OTHER_EXTENSIONS = re.compile(r"csr|fence\.i|[dms]ret|wfi|sfence|unimp")
EDGES = [sign * (1 << bits) + step for sign in (1, -1) for bits in (0, 5, 11, 12, 20) for step in (-2, -1, 0, 1)]


def run(command: list[str], lines: list[str]) -> dict[int, str]:
    """What a tool prints for each line that it takes, by the index of that line."""
    done = subprocess.run(command, input="\n".join(lines) + "\n", capture_output=True, text=True, check=False)
    refused = {int(number) - 1 for number in re.findall(r"(?m)(?:^|[ >]:?)(\d+):\d+: ", done.stderr)}
    taken = [index for index in range(len(lines)) if index not in refused]
    if done.returncode and not refused:
        sys.exit(f"{command[0]}: {done.stderr}")
    if refused:
        return {taken[index]: text for index, text in run(command, [lines[index] for index in taken]).items()}
    printed = [" ".join(line.split()) for line in done.stdout.splitlines() if line.strip() != ".text"]
    return dict(zip(taken, printed, strict=True))


def random_word(draw: random.Random) -> str:
    word = draw.getrandbits(25) << 7 | draw.choice(MAJOR_OPCODES)
    word &= draw.choice([0xFFFFFFFF, 0xFFFFFFFF, 0x43FFFFFF, 0x03FFFFFF, 0x8FF0007F, 0x0010007F])
    return " ".join(f"{byte:#04x}" for byte in word.to_bytes(4, "little"))


def compare(what: str, given: list[str], ours: dict[int, str], theirs: dict[int, str]) -> int:
    wrong = [index for index in range(len(given)) if ours.get(index) != theirs.get(index)]
    for index in wrong[:10]:
        print(f"{given[index]}: we give {ours.get(index)}, and llvm-mc {theirs.get(index)}")
    print(f"{len(given) - len(wrong)} of {len(given)} {what} agree; llvm-mc takes {len(theirs)}")
    return len(wrong)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("example", help="the built example")
    parser.add_argument("--count", type=int, default=20000)
    options = parser.parse_args()
    draw = random.Random(0)

    words = [random_word(draw) for _ in range(options.count)]
    listed = run([*LLVM, "-disassemble"], words).items()
    texts = {index: line.split(" #")[0] for index, line in listed if not OTHER_EXTENSIONS.match(line)}
    wrong = compare("words", words, run([options.example, "--disassemble"], words), texts)

    lines = list(texts.values())
    lines += [re.sub(r"(?<= )-?\d+", lambda _: str(draw.choice(EDGES)), line) for line in lines]
    encoded = {index: " ".join(re.findall(r"0x(\w\w)", line.split("#")[1])) for index, line in run(LLVM, lines).items()}
    wrong += compare("lines", lines, run([options.example, "--assemble"], lines), encoded)
    print(f"they have {len({line.split()[0] for line in lines})} mnemonics")
    sys.exit(wrong > 0)


if __name__ == "__main__":
    main()
