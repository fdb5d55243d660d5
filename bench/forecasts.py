"""Helpers for the forecasts suite.

merge EVENTS OUT              write the log with each customer's same-day purchases merged
score CLV EVENTS CUT FILE...  score forecasts with the script CLV, one JSON line for each
"""
import contextlib
import io
import json
import runpy
import sys

import numpy as np
import pandas as pd
from scipy.special import xlogy


def merge(source, target):
    log = pd.read_csv(source)
    bought = log.event == "purchase"
    days = log[bought].groupby(["user", log.time.str[:10].rename("day")]).agg({"time": "min", "event": "first", "amount": "sum"})
    pd.concat([days.reset_index().drop(columns="day"), log[~bought]]).to_csv(target, index=False)


def score(script, log, cut, *forecasts):
    for forecast in forecasts:
        sys.argv, printed = [script, log, cut, "purchase", forecast], io.StringIO()
        with contextlib.redirect_stdout(printed):
            found = runpy.run_path(script)
        *peers, ours = map(json.loads, printed.getvalue().splitlines())
        best = min(peers, key=lambda line: line["poisson_deviance"])
        predict, actual = {name: fit for name, _, fit in found["models"]}, found["actual"]

        def deviances(name):
            mean = np.maximum(predict[name](), 1e-9)
            return 2 * (xlogy(actual, actual / mean) - actual + mean)

        gaps, random = deviances("forecast") - deviances(best["peer"]), np.random.default_rng(0)
        low, high = np.quantile([random.choice(gaps, len(gaps)).mean() for _ in range(1000)], [0.025, 0.975])
        print(json.dumps({"peer": best["peer"], "peers": best["poisson_deviance"], "peersTotal": best["aggregate_error"],
                          "ours": ours["poisson_deviance"], "oursTotal": ours["aggregate_error"], "low": low, "high": high}))


{"merge": merge, "score": score}[sys.argv[1]](*sys.argv[2:])
