"""Launches PTX through the CUDA driver, in worker processes that are replaced after a fault."""

import ctypes
import functools
import multiprocessing
import os
import queue
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing.pool import Pool
from typing import TypeVar

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")

ARENA_BYTES = 256 << 20
# Some kernels read or write a little past their buffers.
PADDING = 4096
SHARED_ALIGN = 128
SECONDS_FOR_A_JOB = 20
# From the driver's enums of attributes and of options for its compiler.
RESERVED_SHARED_BYTES = 111
STATIC_SHARED_BYTES = 1
ERROR_LOG, ERROR_LOG_SIZE = 5, 6


class GpuError(Exception):
    pass


@dataclass
class Buffer:
    data: bytes


@dataclass
class Shared:
    size: int


@dataclass
class Launch:
    kernel: str
    grid: Sequence[int]
    block: Sequence[int]
    arguments: Sequence[bytes | Buffer | Shared]


def rounded_up(size: int, align: int) -> int:
    return size + -size % align


def handle(name: str, *arguments: object) -> ctypes.c_void_p:
    """Calls a function whose first parameter takes what it makes."""
    made = ctypes.c_void_p()
    call(name, ctypes.byref(made), *arguments)
    return made


def attribute(name: str, which: int, subject: object) -> int:
    value = ctypes.c_int()
    call(name, ctypes.byref(value), which, subject)
    return value.value


@functools.cache
def library() -> ctypes.CDLL:
    os.environ["CUDA_CACHE_DISABLE"] = "1"
    try:
        return ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        raise GpuError(f"there is no CUDA driver: {error}") from None


def call(name: str, *arguments: object) -> None:
    if status := library()[name](*arguments):
        text = ctypes.c_char_p()
        library().cuGetErrorName(status, ctypes.byref(text))
        raise GpuError(f"{name}: {(text.value or b'unknown').decode()}")


@functools.cache
def arena() -> int:
    """Starts the first GPU that is visible, and gives the address of the memory that all launches use."""
    call("cuInit", 0)
    call("cuCtxSetCurrent", handle("cuDevicePrimaryCtxRetain", 0))
    return handle("cuMemAlloc_v2", ctypes.c_size_t(ARENA_BYTES)).value or 0


@contextmanager
def loaded(ptx: bytes) -> Iterator[ctypes.c_void_p]:
    arena()
    log = ctypes.create_string_buffer(4096)
    options = (ctypes.c_int * 2)(ERROR_LOG, ERROR_LOG_SIZE)
    try:
        module = handle("cuModuleLoadDataEx", ptx, 2, options, (ctypes.c_void_p * 2)(ctypes.addressof(log), len(log)))
    except GpuError as error:
        raise GpuError(f"{error} {' '.join(log.value.decode().split())}") from None
    yield module
    call("cuModuleUnload", module)


class Prepared:
    """A launch whose buffers are on the device, until the next one is prepared."""

    def __init__(self, module: ctypes.c_void_p, launch: Launch) -> None:
        self.launch, self.kernel = launch, handle("cuModuleGetFunction", module, launch.kernel.encode())
        static = attribute("cuFuncGetAttribute", STATIC_SHARED_BYTES, self.kernel)
        # Some GPUs keep the first bytes of shared memory for the system. Leaving room for that serves on all.
        shared_end, free = static + attribute("cuDeviceGetAttribute", RESERVED_SHARED_BYTES, 0), arena() + PADDING
        self.addresses, self.passed = {}, []
        for index, argument in enumerate(launch.arguments):
            if isinstance(argument, Buffer):
                padded = argument.data.ljust(rounded_up(len(argument.data), PADDING) + PADDING, b"\0")
                if free + len(padded) > arena() + ARENA_BYTES:
                    raise GpuError("the buffers are too large")
                self.addresses[index] = ctypes.c_uint64(free)
                call("cuMemcpyHtoD_v2", self.addresses[index], padded, ctypes.c_size_t(len(padded)))
                argument, free = free.to_bytes(8, "little"), free + len(padded)
            elif isinstance(argument, Shared):
                start = rounded_up(shared_end, SHARED_ALIGN)
                shared_end = start + argument.size
                argument = start.to_bytes(8, "little")
            self.passed.append(ctypes.create_string_buffer(argument))
        self.shared = shared_end - static

    def start(self, stream: ctypes.c_void_p | None = None) -> None:
        pointers = (ctypes.c_void_p * len(self.passed))(*map(ctypes.addressof, self.passed))
        call("cuLaunchKernel", self.kernel, *self.launch.grid, *self.launch.block, self.shared, stream, pointers, None)

    def result(self, index: int) -> bytes:
        """What an argument's buffer holds once the kernel has ended. Any other argument gives no bytes."""
        argument = self.launch.arguments[index]
        if not isinstance(argument, Buffer):
            return b""
        data = ctypes.create_string_buffer(len(argument.data))
        call("cuMemcpyDtoH_v2", data, self.addresses[index], ctypes.c_size_t(len(data)))
        return data.raw


def survived(work: Callable[[Job], Outcome], job: Job) -> Outcome | GpuError:
    """Gives an error that has left the context whole, and raises any other."""
    try:
        return work(job)
    except GpuError as error:
        call("cuCtxSynchronize")
        return error


def each(work: Callable[[Job], Outcome], jobs: Sequence[Job], workers: int) -> Iterator[Outcome | GpuError]:
    """The outcomes in order. A fault spoils a process's context for good, so a new one takes over."""
    spawner = multiprocessing.get_context("spawn")
    idle: queue.SimpleQueue[Pool] = queue.SimpleQueue()
    for _ in range(workers):
        idle.put(spawner.Pool(1))

    def attempt(job: Job) -> Outcome | GpuError:
        worker = idle.get()
        try:
            return worker.apply_async(survived, (work, job)).get(SECONDS_FOR_A_JOB)
        except (GpuError, multiprocessing.TimeoutError) as error:
            worker.terminate()
            worker = spawner.Pool(1)
            return GpuError(str(error) or "timed out")
        finally:
            idle.put(worker)

    with ThreadPoolExecutor(workers) as threads:
        yield from threads.map(attempt, jobs)
    for _ in range(workers):
        idle.get().terminate()
