"""Runs commands, and measures their CPU time and memory."""

import os
import statistics
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

Command = Sequence[str | Path]

# A command is run again until it has taken this many seconds, or has run this often.
ENOUGH_SECONDS = 0.06
MAX_RUNS = 3


@dataclass
class Tools:
    opsmith: Path
    benches: Path
    ptxas: str
    scratch: Path


@dataclass
class Row:
    """One job, done by opsmith and by its peer."""

    job: str
    given: str
    peer: str
    seconds: tuple[float, float]
    mebibytes: tuple[float, float] | None = None
    # Its name in the chart, if it is shown there.
    label: str = ""

    @property
    def ratio(self) -> float:
        return self.seconds[1] / self.seconds[0]


@dataclass
class Results:
    """The rows of each table of the page, by the table's name."""

    timed: dict[str, list[Row]] = field(default_factory=dict)
    quality: list[list[str]] = field(default_factory=list)

    def add(self, table: str, row: Row) -> None:
        print(f"{row.ratio:7.2f}x  {row.job}, {row.given}", flush=True)
        self.timed.setdefault(table, []).append(row)


def output(command: Command, given: str = "") -> str:
    """What a command that must succeed writes to both streams."""
    done = subprocess.run(command, input=given, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise ChildProcessError(f"`{' '.join(map(str, command))}` failed: {done.stderr[:1000]}")
    return done.stdout + done.stderr


def cpu_seconds(command: Command, fails: bool) -> float:
    """User and system time of one process. What it prints goes to a new file."""
    words = list(map(str, command))
    # Writing over a file costs more than a small job, since the file system then flushes it.
    if "-o" in words:
        Path(words[words.index("-o") + 1]).unlink(missing_ok=True)
    with tempfile.TemporaryFile() as printed:
        streams = [(os.POSIX_SPAWN_DUP2, printed.fileno(), stream) for stream in (1, 2)]
        _, status, usage = os.wait4(os.posix_spawnp(words[0], words, os.environ, file_actions=streams), 0)
        if not os.WIFEXITED(status) or (status != 0) != fails:
            printed.seek(0)
            raise ChildProcessError(f"`{' '.join(words)}` ended with status {status}: {printed.read(1000)!r}")
    return usage.ru_utime + usage.ru_stime


def median_seconds(command: Command, fails: bool) -> float:
    times = [cpu_seconds(command, fails)]
    while len(times) < MAX_RUNS and sum(times) < ENOUGH_SECONDS * MAX_RUNS:
        times.append(cpu_seconds(command, fails))
    return statistics.median(times)


def peak_mebibytes(command: Command) -> float:
    # A child of this script would start with the peak of Python itself.
    with tempfile.NamedTemporaryFile("r") as report:
        quiet = subprocess.DEVNULL
        subprocess.run(["time", "-f%M", "-o", report.name, *command], stdout=quiet, stderr=quiet, check=False)
        return int(report.read().split()[-1]) / 1024


def side_by_side(
    job: str, given: str, pairs: Sequence[tuple[Command, Command]], label: str = "", fails: bool = False
) -> Row:
    """Runs opsmith's command and then the peer's of each pair. Memory is that of the pair on which opsmith is slowest."""
    times = [(median_seconds(ours, fails), median_seconds(theirs, fails)) for ours, theirs in pairs]
    ours, theirs = pairs[times.index(max(times))]
    seconds = (sum(time[0] for time in times), sum(time[1] for time in times))
    peer = Path(theirs[0]).name.removesuffix("-22")
    return Row(job, given, peer, seconds, (peak_mebibytes(ours), peak_mebibytes(theirs)), label)
