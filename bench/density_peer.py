"""Held-out log-likelihood of scikit-learn's density estimates; one JSON line per split.

Usage: python density_peer.py OUTDIR SEED
Leaves the two parts of line N, from 0, in OUTDIR as N_train.npy and N_test.npy.
"""
import json
import sys
import warnings

import numpy as np
from sklearn import datasets
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KernelDensity

warnings.simplefilter("ignore")
folder, rng = sys.argv[1], np.random.default_rng(int(sys.argv[2]))


def student(rows, columns, dof):
    return rng.normal(size=(rows, columns)) / np.sqrt(rng.chisquare(dof, (rows, 1)) / dof)


def jittered(x):
    """Spreads each value over its column's step, so that nothing is gained by a spike on ties."""
    steps = [np.median(np.diff(np.unique(column))) if np.ptp(column) else 0 for column in x.T]
    return x + steps * rng.uniform(-0.5, 0.5, x.shape)


def tables():
    """Small tables are split more often, since one split of them says little."""
    for name, splits in ("iris", 20), ("wine", 5), ("breast_cancer", 2), ("diabetes", 2), ("digits", 1):
        x = getattr(datasets, "load_" + name)().data
        for _ in range(splits):
            yield name, x, 0.7
            if name in ("iris", "diabetes", "digits"):
                yield name + "_jittered", jittered(x), 0.7
    rows = 3000
    for _ in range(2):
        yield "cauchy_1", student(rows, 1, 1), 1 / 3
        yield "student3_2", student(rows, 2, 3), 1 / 3
        yield "student3_10", student(rows, 10, 3), 1 / 3
        yield "student2_independent_5", rng.standard_t(2, (rows, 5)), 1 / 3
        yield "student3_clusters_3", student(rows, 3, 3) + 6 * rng.normal(size=(4, 3))[rng.integers(4, size=rows)], 1 / 3
        yield "lognormal_3", rng.lognormal(size=(rows, 3)), 1 / 3
        yield "pareto_2", rng.pareto(2, (rows, 2)), 1 / 3


def kernel_density(train, test):
    """The better of the columns as they are and standardised, by cross-validation."""
    fits = []
    for scale in np.ones(train.shape[1]), train.std(0):
        grid = {"bandwidth": np.sqrt((train / scale).var(0).mean()) * np.geomspace(0.01, 2, 12)}
        search = GridSearchCV(KernelDensity(leaf_size=len(train)), grid, cv=5).fit(train / scale)
        log_scale = np.log(scale).sum()
        fits.append((search.best_score_ * 5 / len(train) - log_scale, search.score(test / scale) / len(test) - log_scale))
    return max(fits)[1]


def gaussian_mixture(train, test):
    fits = [GaussianMixture(k, covariance_type=shape, random_state=0).fit(train)
            for k in (1, 2, 3, 4, 5, 6, 8, 10) for shape in ("spherical", "diag", "tied", "full")]
    return min(fits, key=lambda fit: fit.bic(train)).score(test)


for index, (name, x, share) in enumerate(tables()):
    train, test = np.split(rng.permutation(x), [round(share * len(x))])
    varies = np.ptp(train, axis=0) > 0
    train, test = np.ascontiguousarray(train[:, varies]), np.ascontiguousarray(test[:, varies])
    np.save(f"{folder}/{index}_train.npy", train)
    np.save(f"{folder}/{index}_test.npy", test)
    print(json.dumps({"table": name, "rows": len(train), "columns": train.shape[1],
                      "kernels": kernel_density(train, test), "mixture": gaussian_mixture(train, test)}), flush=True)
