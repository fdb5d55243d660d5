"""Times pandas.read_csv with date parsing on an event log: reading.py FILE RUNS."""
import json
import statistics
import sys
import time

import pandas as pd

path, runs = sys.argv[1], int(sys.argv[2])
for engine in ["c", "pyarrow"]:
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        frame = pd.read_csv(path, parse_dates=["time"], engine=engine)
        seconds.append(time.perf_counter() - start)
        assert frame["time"].dtype.kind == "M"
        rows, total = len(frame), float(frame["amount"].sum())
        del frame
    print(json.dumps({"Engine": engine, "Version": pd.__version__, "Seconds": statistics.median(seconds), "Rows": rows, "Total": total}))
