#!/usr/bin/env python3
"""Time a whole process that groups the iris table, on odsh and on DuckDB from Python: startup.py BINARY."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

RUNS = 21
IRIS = Path(__file__).resolve().parents[1] / "sample-data" / "pyodps_iris.csv"
GROUP = "iris = o.get_table('{}').to_df(); print(iris.groupby('name').agg(iris.sepallength.mean()).execute())"
DUCKDB = f"import duckdb; print(duckdb.sql(\"select name, avg(sepallength) from '{IRIS}' group by name\"))"


def main(binary: str) -> None:
    commands = {
        "odsh, sample table": [binary, "-c", GROUP.format("pyodps_iris")],
        "odsh, stored table": [binary, "-c", GROUP.format("iris")],
        "duckdb": [sys.executable, "-c", DUCKDB],
    }
    times: dict[str, list[float]] = {name: [] for name in commands}
    with tempfile.TemporaryDirectory() as warehouse:
        env = dict(os.environ, ODSH_WAREHOUSE=warehouse)
        subprocess.run([binary, "import", IRIS, "iris"], env=env, check=True, capture_output=True)
        for _ in range(RUNS):
            for name, command in commands.items():
                started = time.perf_counter()
                subprocess.run(command, env=env, check=True, capture_output=True)
                times[name].append(time.perf_counter() - started)
    for name, runs in times.items():
        print(f"{name:20}{statistics.median(runs) * 1000:8.1f} ms")


if __name__ == "__main__":
    main(sys.argv[1])
