#!/usr/bin/env python3
"""Stands in for `opsmith`, but `run` launches the PTX on an NVIDIA GPU through the CUDA driver.

So the judge of the kernel corpus holds the hardware's results to the same answers as the emulator's:

    OPSMITH=target/release/opsmith judge.py isa-nvptx/tests/on_gpu.py --corpus CORPUS --target sm_80

Each launch has a process of its own, so that a fault ends only that one.
"""

import argparse
import ctypes
import json
import math
import os
import struct
import sys
from pathlib import Path
from typing import Any

Number = int | float | str
Argument = dict[str, Any]

FLOATS = {"f16": "<e", "bf16": "<f", "f32": "<f", "f64": "<d"}
BUFFER_ALIGN = 256
SHARED_ALIGN = 128
# From the driver's enums of attributes and of options for its compiler.
RESERVED_SHARED_BYTES = 111
STATIC_SHARED_BYTES = 1
ERROR_LOG, ERROR_LOG_SIZE = 5, 6


def size_of(ty: str) -> int:
    return int(ty.lstrip("iubf")) // 8


def pack(ty: str, value: Number) -> bytes:
    if ty not in FLOATS:
        return (int(value) % (1 << 8 * size_of(ty))).to_bytes(size_of(ty), "little")
    number = float(value)
    try:
        data = struct.pack(FLOATS[ty], number)
    except OverflowError:
        data = struct.pack(FLOATS[ty], math.copysign(math.inf, number))
    if ty != "bf16":
        return data
    word = int.from_bytes(data, "little")
    return ((word if math.isnan(number) else word + 0x7FFF + (word >> 16 & 1)) >> 16).to_bytes(2, "little")


def unpack(ty: str, data: bytes) -> Number:
    if ty not in FLOATS:
        return int.from_bytes(data, "little", signed=ty.startswith("i"))
    number: float = struct.unpack(FLOATS[ty], bytes(2) + data if ty == "bf16" else data)[0]
    if math.isnan(number):
        return "-nan" if data[-1] >= 0x80 else "nan"
    return number if math.isfinite(number) else str(number)


def contents(argument: Argument) -> bytes:
    """A shorter `buffer` repeats to fill `buffer_len`."""
    ty, values = argument["type"], argument.get("buffer") or [0]
    length: int = argument.get("buffer_len", len(values))
    return (b"".join(pack(ty, value) for value in values) * (length // len(values) + 1))[: length * size_of(ty)]


def rounded_up(size: int, align: int) -> int:
    return size + -size % align


class Driver:
    """The first GPU that is visible."""

    def __init__(self) -> None:
        try:
            self.library = ctypes.CDLL("libcuda.so.1")
        except OSError as error:
            sys.exit(f"error: there is no CUDA driver: {error}")
        self.device, context = ctypes.c_int(), ctypes.c_void_p()
        self.call("cuInit", 0)
        self.call("cuDeviceGet", ctypes.byref(self.device), 0)
        self.call("cuDevicePrimaryCtxRetain", ctypes.byref(context), self.device)
        self.call("cuCtxSetCurrent", context)

    def call(self, name: str, *arguments: object, log: ctypes.Array[ctypes.c_char] | None = None) -> None:
        if status := self.library[name](*arguments):
            text = ctypes.c_char_p()
            self.library.cuGetErrorName(status, ctypes.byref(text))
            sys.exit(f"error: {name}: {(text.value or b'unknown').decode()} {log.value.decode() if log else ''}")

    def attribute(self, name: str, which: int, subject: object) -> int:
        value = ctypes.c_int()
        self.call(name, ctypes.byref(value), which, subject)
        return value.value

    def kernel(self, ptx: bytes, name: str) -> ctypes.c_void_p:
        module, kernel, log = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.create_string_buffer(4096)
        options = (ctypes.c_int * 2)(ERROR_LOG, ERROR_LOG_SIZE)
        values = (ctypes.c_void_p * 2)(ctypes.addressof(log), len(log))
        self.call("cuModuleLoadDataEx", ctypes.byref(module), ptx, 2, options, values, log=log)
        self.call("cuModuleGetFunction", ctypes.byref(kernel), module, name.encode())
        return kernel

    def upload(self, data: bytes) -> ctypes.c_uint64:
        address, padded = ctypes.c_uint64(), data.ljust(rounded_up(len(data) + 1, BUFFER_ALIGN), b"\0")
        self.call("cuMemAlloc_v2", ctypes.byref(address), ctypes.c_size_t(len(padded)))
        self.call("cuMemcpyHtoD_v2", address, padded, ctypes.c_size_t(len(padded)))
        return address

    def download(self, address: ctypes.c_uint64, ty: str, size: int) -> list[Number]:
        data = ctypes.create_string_buffer(size)
        self.call("cuMemcpyDtoH_v2", data, address, ctypes.c_size_t(size))
        raw, step = data.raw, size_of(ty)
        return [unpack(ty, raw[at : at + step]) for at in range(0, size, step)]


def run(ptx: bytes, launch: dict[str, Any]) -> list[list[Number] | None]:
    driver = Driver()
    kernel = driver.kernel(ptx, launch["kernel"])
    # Some GPUs keep the first bytes of shared memory for the system. Leaving room for that serves on all.
    static = driver.attribute("cuFuncGetAttribute", STATIC_SHARED_BYTES, kernel)
    shared_end = static + driver.attribute("cuDeviceGetAttribute", RESERVED_SHARED_BYTES, driver.device)
    passed, buffers = [], {}
    for index, argument in enumerate(launch["args"]):
        if "value" in argument:
            values = argument["value"] if isinstance(argument["value"], list) else [argument["value"]]
            # A vector of three takes four.
            data = b"".join(pack(argument["type"], value) for value in [*values, 0])
        elif "local_bytes" in argument:
            start = rounded_up(shared_end, SHARED_ALIGN)
            data, shared_end = pack("u64", start), start + argument["local_bytes"]
        elif argument.get("null"):
            data = pack("u64", 0)
        else:
            initial = contents(argument)
            buffers[index] = (driver.upload(initial), argument["type"], len(initial))
            data = pack("u64", buffers[index][0].value)
        passed.append(ctypes.create_string_buffer(data))
    pointers = (ctypes.c_void_p * len(passed))(*map(ctypes.addressof, passed))
    driver.call("cuLaunchKernel", kernel, *launch["grid"], *launch["block"], shared_end - static, None, pointers, None)
    driver.call("cuCtxSynchronize")
    return [driver.download(*buffers[index]) if index in buffers else None for index in range(len(passed))]


def main() -> None:
    if sys.argv[1:2] != ["run"]:
        tool = os.environ.get("OPSMITH", "opsmith")
        os.execvp(tool, [tool, *sys.argv[1:]])
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("module", type=Path)
    parser.add_argument("--launch", type=Path, required=True)
    options = parser.parse_args(sys.argv[2:])
    json.dump({"args": run(options.module.read_bytes(), json.loads(options.launch.read_text()))}, sys.stdout)


if __name__ == "__main__":
    main()
