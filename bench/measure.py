"""Times whole processes side by side."""

import json
import mmap
import random
import re
import statistics
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

Words = Sequence[str | Path]


def run(command: Words) -> str:
    """Returns what the command printed on both streams."""
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode != 0:
        raise SystemExit(f"failed: {' '.join(map(str, command))}\n{done.stdout}")
    return done.stdout


def warm_memory() -> None:
    """Touches and frees memory, which the next process is then given.

    A virtual machine may return free pages to its host within seconds. Whichever run touched
    them next would pay for getting them back, which can take longer than the run.
    """
    with mmap.mmap(-1, 768 << 20, flags=mmap.MAP_PRIVATE) as memory:
        memory.madvise(mmap.MADV_HUGEPAGE)
        memory[:: mmap.PAGESIZE] = bytes(len(memory) // mmap.PAGESIZE)


@dataclass
class Contender:
    name: str
    command: Words
    reads: Path
    most_runs: int | None = None
    times: list[float] = field(default_factory=list)
    peak_mib: float = 0
    log_loss: float | None = None
    fingerprint: str | None = None

    @property
    def seconds(self) -> float:
        return statistics.median(self.times)

    def measure(self) -> None:
        # Puts the input in the page cache, and lets earlier writes end.
        reading = ["find", str(self.reads), "-type", "f", "-exec", "cat", "{}", "+"]
        subprocess.run(reading, stdout=subprocess.DEVNULL, check=True)
        run(["sync"])
        warm_memory()
        start = time.perf_counter()
        output = run(["/usr/bin/time", "-f", "\npeak %M", *self.command])
        seconds = time.perf_counter() - start
        # A script may report its own time, which covers only the part that matters.
        own = re.search(r'"timed_seconds": ([0-9.]+)', output)
        self.times.append(float(own[1]) if own else seconds)
        self.peak_mib = max(self.peak_mib, int(output.split()[-1]) / 1024)
        if loss := re.search(r'(?:"log_loss": ?|average loss = )([0-9.]+)', output):
            self.log_loss = float(loss[1])
        if fingerprint := re.search(r'"fingerprint": ?"(\w+)', output):
            self.fingerprint = fingerprint[1]


def race(contenders: Sequence[Contender], runs: int) -> None:
    """Runs the contenders in turn, so that machine noise affects them all equally.

    The order is shuffled each round, so that no contender always follows the same one.
    """
    for done in range(runs):
        for contender in random.sample(contenders, len(contenders)):
            if done < (contender.most_runs or runs):
                contender.measure()
    for one in contenders:
        loss = "" if one.log_loss is None else f"{one.log_loss:.5f}"
        spread = f"{min(one.times):.2f} to {max(one.times):.2f}"
        print(f"| {one.name} | {one.seconds:.2f} | {spread} | {one.peak_mib:.0f} | {loss} |")


def resident_mib(pid: int) -> float:
    found = re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    if found is None:
        raise SystemExit(f"process {pid} has ended")
    return int(found[1]) / 1024


def loopback_traffic(command: Words, enclosure: Path) -> tuple[int, int]:
    """Returns the bytes and packets sent on loopback while `command` runs under `enclosure`."""
    script = 'cat /proc/net/dev && "$@" && cat /proc/net/dev'
    output = run([enclosure, "sh", "-c", script, "sh", *command])
    before, after = re.findall(r"lo: *(\d+) +(\d+)", output)
    return int(after[0]) - int(before[0]), int(after[1]) - int(before[1])


def nanoseconds_per_row(program: Path, pattern: str, runs: int) -> dict[str, float]:
    """Runs the Google Benchmarks that match `pattern` in random order; returns their medians."""
    flags = [
        f"--benchmark_filter={pattern}",
        f"--benchmark_repetitions={max(runs, 2)}",
        "--benchmark_min_time=0.3",
        "--benchmark_enable_random_interleaving",
        "--benchmark_format=json",
    ]
    output = subprocess.run([program, *flags], capture_output=True, check=True).stdout
    return {
        entry["run_name"].split("/iterations")[0].removesuffix("/real_time"): entry["per_row"] * 1e9
        for entry in json.loads(output)["benchmarks"]
        if entry.get("aggregate_name") == "median"
    }
