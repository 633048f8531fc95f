#!/usr/bin/env python3
"""Times each job in jobs/ on odsh and on the Python that runs this script, and checks that they print the same."""

import argparse
import resource
import subprocess
import sys
from pathlib import Path


def measure(interpreter: str, job: Path, runs: int) -> tuple[float, bytes]:
    """The least processor time of several runs, and what the job printed."""
    times, output = [], b""
    for _ in range(runs):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        output = subprocess.run([interpreter, job], check=True, stdout=subprocess.PIPE).stdout
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        times.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
    return min(times), output


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("odsh", help="the path of a release build")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    print(f"| Job | odsh | Python {sys.version.split()[0]} | Speed-up |\n|---|---|---|---|")
    for job in sorted(Path(__file__).with_name("jobs").glob("*.py")):
        ours, printed = measure(options.odsh, job, options.runs)
        theirs, expected = measure(sys.executable, job, options.runs)
        if printed != expected:
            sys.exit(f"{job.stem}: odsh printed {printed!r}, not {expected!r}")
        print(f"| {job.stem} | {ours:.3f} s | {theirs:.3f} s | {theirs / ours:.1f}x |")


if __name__ == "__main__":
    main()
