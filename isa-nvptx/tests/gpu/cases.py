"""The cases of a corpus, whose format, values and verdicts are those of the kernel kit on `PYTHONPATH`."""

import argparse
import importlib
import json
import subprocess
from pathlib import Path
from typing import Any

from driver import Buffer, GpuError, Launch, Prepared, Shared

kit, judge = importlib.import_module("kit"), importlib.import_module("judge")
Written = dict[str, Any]


def parser(description: str | None) -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(description=description)
    made.add_argument("tool", help="the opsmith executable")
    made.add_argument("corpus", type=Path)
    made.add_argument("--target", default="sm_80")
    made.add_argument("--suite", nargs="+")
    made.add_argument("--match", metavar="REGEX", help="only the cases whose suite/name matches")
    made.add_argument("--every", type=int, default=1, metavar="N", help="each Nth case of each suite")
    return made


def chosen(options: argparse.Namespace) -> list[Any]:
    return list(kit.load_cases(options.corpus, options.target, options.suite, options.match, options.every))


def compiled(options: argparse.Namespace, source: Path) -> bytes:
    command = [options.tool, "compile", "--cpu", options.target, source, "-o", "-"]
    result = subprocess.run(command, capture_output=True, check=False)
    if result.returncode:
        raise GpuError(result.stderr.decode())
    return result.stdout


def packed(ty: str, values: list[Any]) -> bytes:
    return b"".join(kit.to_bits(ty, value).to_bytes(kit.bit_width(ty) // 8, "little") for value in values)


def argument_of(written: Written) -> bytes | Buffer | Shared:
    if "value" in written:
        values = written["value"] if isinstance(written["value"], list) else [written["value"]]
        # A vector of three takes four.
        return packed(written["type"], [*values, 0])
    if "local_bytes" in written:
        return Shared(written["local_bytes"])
    if written.get("null"):
        return bytes(8)
    data, size = packed(written["type"], written.get("buffer") or [0]), kit.bit_width(written["type"]) // 8
    size *= kit.buffer_length(written)
    return Buffer((data * (size // len(data) + 1))[:size])


def launch_of(written: Written) -> Launch:
    return Launch(written["kernel"], written["grid"], written["block"], list(map(argument_of, written["args"])))


def difference(written: Written, prepared: Prepared) -> str | None:
    """Runs a launch, and says how its results are wrong."""

    def values(index: int, ty: str) -> list[Any]:
        data, size = prepared.result(index), kit.bit_width(ty) // 8
        return [kit.from_bits(ty, int.from_bytes(data[at : at + size], "little")) for at in range(0, len(data), size)]

    prepared.start()
    results = [values(index, it["type"]) if "expect" in it else None for index, it in enumerate(written["args"])]
    why: str | None = judge.first_difference(written, json.dumps({"args": results}))
    return why
