#!/usr/bin/env python3
"""Time import, export, persist, record loops and partitions on odsh, beside DuckDB and Polars.

Each time is the median over new processes. odsh's import and export are timed as whole processes;
everything else leaves out start-up and imports. Every write ends with its file synced to the disk.
Needs:  pip install polars duckdb
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PARTITIONS = 10_000

DUCKDB = "import duckdb\nduckdb.sql('SET enable_progress_bar = false')\n"

DATA = """
duckdb.sql('''
    CREATE TABLE orders AS
    SELECT i AS id, (hash(i) % 1000000)::BIGINT AS customer, 'shop-' || hash(i, 1) % 1000 AS shop,
           (hash(i, 2) % 100000) / 100 AS amount, (hash(i, 3) % 1000003) / 1000003 AS rate
    FROM range({rows}) t(i)
''')
duckdb.sql("COPY orders TO 'orders.csv'; COPY orders TO 'orders.parquet'")
"""

# For each job: odsh's arguments or script, then DuckDB's and Polars' way to do the same.
JOBS: dict[str, tuple[list[str] | str, str, str]] = {
    "import": (
        ["import", "orders.csv", "imported", "--replace"],
        "duckdb.sql(\"COPY (FROM 'orders.csv') TO 'out.parquet'\"); sync('out.parquet')",
        "pl.scan_csv('orders.csv').sink_parquet('out.parquet', compression='snappy'); sync('out.parquet')",
    ),
    "export": (
        ["export", "orders", "out.csv"],
        "duckdb.sql(\"COPY (FROM 'orders.parquet') TO 'out.csv'\"); sync('out.csv')",
        "pl.scan_parquet('orders.parquet').sink_csv('out.csv'); sync('out.csv')",
    ),
    "persist": (
        "orders = o.get_table('orders').to_df(); orders[orders.amount > 10].persist('large')",
        "duckdb.sql(\"COPY (FROM 'orders.parquet' WHERE amount > 10) TO 'out.parquet'\"); sync('out.parquet')",
        (
            "pl.scan_parquet('orders.parquet').filter(pl.col('amount') > 10)"
            ".sink_parquet('out.parquet', compression='snappy'); sync('out.parquet')"
        ),
    ),
    "record loop": (
        "total = 0.0\nfor record in o.get_table('orders').open_reader():\n    total += record.amount",
        "",
        "",
    ),
    "write partitions": (
        (
            "orders = o.get_table('orders').to_df()[:1_000_000]\n"
            f"orders[orders, (orders.id % {PARTITIONS}).rename('part')].persist('parts', partitions=['part'])"
        ),
        "",
        "",
    ),
    "read a partition": (
        "parts = o.get_table('parts').to_df(); parts[parts.part == 42].amount.sum().execute()",
        "",
        "",
    ),
}

SYNC = "import os\ndef sync(path):\n    os.fsync(os.open(path, os.O_RDONLY))\n"


def timed(code: str) -> str:
    return f"import time\nstarted = time.perf_counter()\n{code}\nprint(time.perf_counter() - started)"


def measure(command: list[str], folder: Path, whole_process: bool) -> tuple[float, float]:
    """Seconds, and the most memory allocated in MB. Pages of mapped files are the system's cache, and left out."""
    for old in folder.glob("out.*"):
        old.unlink()
    environment = dict(os.environ, ODSH_WAREHOUSE=str(folder / "warehouse"))
    started, peak = time.perf_counter(), 0
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True) as process:
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text().splitlines()
            peak = max([peak, *(int(line.split()[1]) for line in status if line.startswith("RssAnon"))])
            time.sleep(0.005)
        seconds = time.perf_counter() - started
        output, _ = process.communicate()
    if process.returncode:
        sys.exit(f"failed: {command}")
    return seconds if whole_process else float(output), peak / 1024


def compare(job: str, binary: str, folder: Path, runs: int) -> float:
    """Print one job's figures, and return odsh's time."""
    ours, duckdb, polars = JOBS[job]
    commands = {"odsh": [binary, *ours] if isinstance(ours, list) else [binary, "-c", timed(ours)]}
    if duckdb:
        commands["duckdb"] = [sys.executable, "-c", f"{DUCKDB}{SYNC}{timed(duckdb)}"]
        commands["polars"] = [sys.executable, "-c", f"import polars as pl\n{SYNC}{timed(polars)}"]
    rounds = [
        {name: measure(command, folder, "-c" not in command) for name, command in commands.items()} for _ in range(runs)
    ]
    times = {name: statistics.median(results[name][0] for results in rounds) for name in commands}
    for name, seconds in times.items():
        memory = max(results[name][1] for results in rounds)
        print(f"{job:18}{name:8}{seconds:8.3f} s{seconds / times['odsh']:7.2f}x{memory:7.0f} MB", flush=True)
    return times["odsh"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("jobs", nargs="*", default=list(JOBS))
    parser.add_argument("--binary", type=Path, required=True, help="a release build of odsh")
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    binary, folder = str(args.binary.resolve()), Path(tempfile.mkdtemp(prefix="odsh-storage-"))
    try:
        subprocess.run([sys.executable, "-c", DUCKDB + DATA.format(rows=args.rows)], cwd=folder, check=True)
        measure([binary, "import", "orders.parquet"], folder, whole_process=True)
        for job in args.jobs:
            seconds = compare(job, binary, folder, args.runs)
            if job == "record loop":
                print(f"{'':26}{args.rows / seconds / 1e6:8.1f} million records a second")
    finally:
        shutil.rmtree(folder)


if __name__ == "__main__":
    main()
