"""LightGBM quantile regression of trips' seconds, on every fifth trip in the order of the ids.

Usage: travel_peer.py NETWORK SAMPLES. Prints one JSON object.

The features are the route's length, its end points, the time, and the sum of its links' mean times.
For training trips that sum leaves the trip itself out. The target (seconds, or their logarithm over
that sum), the tree size and the number of trees are chosen on a fifth of the training trips.
"""
import json
import sys

import lightgbm
import numpy as np
import pandas as pd

CHANCES = [0.05, 0.25, 0.5, 0.75, 0.95]


def read_trips(network_path, samples_path):
    links = pd.read_csv(network_path, dtype={"link": str}).set_index("link")
    rows = pd.read_csv(samples_path, dtype={"trip": "category", "link": "category"})
    ids = sorted(rows.trip.cat.categories)
    rows["trip"] = rows.trip.cat.reorder_categories(ids).cat.codes
    trains = rows.trip % 5 != 4
    own = rows[["seconds", "length_m"]].mul(trains, axis=0)
    others = own.groupby(rows.link, observed=True).transform("sum") - own
    pace, prior_metres = own.seconds.sum() / own.length_m.sum(), 50
    rows["expected"] = rows.length_m * (others.seconds + prior_metres * pace) / (others.length_m + prior_metres)
    groups = rows.groupby("trip")
    trips = groups[["seconds", "length_m", "expected"]].sum()
    trips["expected"] = trips.expected.clip(lower=1e-3)
    start = pd.to_datetime(groups.time.first().str[:19])  # the local clock
    trips["hour"], trips["weekday"] = start.dt.hour + start.dt.minute / 60, start.dt.weekday
    for end, link in [("from", groups.link.first()), ("to", groups.link.last())]:
        if "from_lon" in links:
            trips[[end + "_lon", end + "_lat"]] = links.loc[link.astype(str), [end + "_lon", end + "_lat"]].values
        else:
            trips[end] = link.cat.codes
    return trips


def pinball(seconds, predicted, chance):
    late = seconds - predicted
    return np.maximum(chance * late, (chance - 1) * late)


def predict(training, test, chance):
    def features(trips):
        return trips.drop(columns="seconds")

    def dataset(trips, relative):
        return lightgbm.Dataset(features(trips), np.log(trips.seconds / trips.expected) if relative else trips.seconds)

    def seconds(model, trips, relative):
        value = model.predict(features(trips))
        return trips.expected * np.exp(value) if relative else value

    held = np.arange(len(training)) % 5 == 4
    trials = []
    for relative in (False, True):
        for leaves in (7, 31):
            settings = dict(objective="quantile", alpha=chance, num_leaves=leaves, learning_rate=0.07, verbose=-1, seed=1, num_threads=1)
            model = lightgbm.train(settings, dataset(training[~held], relative), 500, valid_sets=[dataset(training[held], relative)],
                                   callbacks=[lightgbm.early_stopping(20, verbose=False)])
            loss = pinball(training[held].seconds, seconds(model, training[held], relative), chance).mean()
            trials.append((loss, relative, settings, model.best_iteration))
    _, relative, settings, trees = min(trials, key=lambda trial: trial[0])
    return seconds(lightgbm.train(settings, dataset(training, relative), trees), test, relative)


trips = read_trips(*sys.argv[1:])
training, test = trips[trips.index % 5 != 4], trips[trips.index % 5 == 4].sort_values("length_m", kind="stable")
losses = np.array([pinball(test.seconds.values, np.asarray(predict(training, test, chance)), chance) for chance in CHANCES])
half = len(test) // 2
parts = {"all": losses, "short": losses[:, :half], "long": losses[:, half:]}
print(json.dumps({name: {"trips": part.shape[1], "pinball": part.mean(), "error": 2 * part[2].mean()} for name, part in parts.items()}))
