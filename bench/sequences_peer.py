"""Perplexity of two next-event predictors on held-out sequences; one JSON line for each.

Usage: python next_event.py TRAIN.seq TEST.seq [peer,...=kneser-ney,lightgbm]
Every symbol from the second on is scored. Symbols that TRAIN lacks count as one new symbol.
Both peers are tuned on every fifth line of TRAIN, and then fitted on all of it.
"""
import json
import sys
import time
from collections import Counter, defaultdict

import numpy as np

START, NEW = -1, 0
LAGS, COUNTED, CLASSES = 5, 32, 64


def encode(train, *others):
    """Numbers the symbols from 1 by falling frequency in train."""
    ranked = Counter(s for line in train for s in line).most_common()
    code = {s: i + 1 for i, (s, _) in enumerate(ranked)}
    return len(code) + 1, *([[code.get(s, NEW) for s in line] for line in part] for part in (train, *others))


def trigrams(lines):
    return [gram for line in lines for gram in zip([START] + line, line, line[1:])]


class KneserNey:
    """The interpolated trigram of Chen and Goodman (1999)."""

    def __init__(self, lines, size, discount):
        self.size, self.discount, self.levels = size, discount, []
        grams = trigrams(lines)
        for _ in range(3):
            rows = defaultdict(Counter)
            for gram in grams:
                rows[gram[:-1]][gram[-1]] += 1
            self.levels.append(rows)
            grams = [gram[1:] for gram in set(grams)]
        self.cache = {}

    def next(self, context):
        if context not in self.cache:
            p = self.next(context[1:]) if context else np.full(self.size, 1 / self.size)
            if row := self.levels[2 - len(context)].get(context):
                p = p * self.discount * len(row)
                p[list(row)] += np.array(list(row.values())) - self.discount
                p /= row.total()
            self.cache[context] = p
        return self.cache[context]

    def score(self, lines):
        return np.array([self.next(gram[:2])[gram[2]] for gram in trigrams(lines)])


def split(lines):
    return [s for i, s in enumerate(lines, 1) if i % 5], lines[4::5]


def tuned_trigram(train, size):
    inner_size, inner, validation = encode(*split(train))
    best = max((0.5, 0.7, 0.8, 0.9, 0.97), key=lambda d: np.log(KneserNey(inner, inner_size, d).score(validation)).sum())
    return KneserNey(train, size, best)


def features(lines, size):
    """The last symbols, the position, and the user's counts and shares of the commonest symbols."""
    blocks = []
    for line in (np.array(line) for line in lines if len(line) > 1):
        n = len(line) - 1
        lags = [np.r_[np.full(lag, size), line][:n] for lag in range(LAGS)]
        counts = (line[:n, None] == np.arange(1, min(size, COUNTED + 1))).cumsum(0)
        position = np.arange(1, n + 1)
        blocks.append(np.column_stack([*lags, position, counts, counts / position[:, None]]))
    return np.vstack(blocks).astype(np.float32)


def lightgbm(train, test, size):
    """Symbols past the commonest CLASSES form one class, which the trigram shares out."""
    import lightgbm as lgb

    def classes(lines):
        target = np.array([gram[2] for gram in trigrams(lines)])
        return np.where(target > CLASSES, NEW, target)

    def dataset(lines, reference=None):
        return lgb.Dataset(features(lines, size), classes(lines), categorical_feature=list(range(LAGS)), reference=reference)

    settings = dict(objective="multiclass", num_class=min(size, CLASSES + 1), learning_rate=0.1, num_leaves=15, max_bin=63,
                    min_data_in_leaf=50, lambda_l2=10, max_delta_step=2, feature_fraction=0.7, seed=0, verbose=-1)
    inner, validation = split(train)
    inner = dataset(inner)
    rounds = lgb.train(settings, inner, 1000, [dataset(validation, inner)],
                       callbacks=[lgb.early_stopping(10, verbose=False, min_delta=1e-3)]).best_iteration
    target = classes(test)
    p = lgb.train(settings, dataset(train), rounds).predict(features(test, size))[np.arange(len(target)), target]
    trigram, grams = tuned_trigram(train, size), trigrams(test)
    for row in np.flatnonzero(target == NEW):
        shares = trigram.next(grams[row][:2])
        p[row] *= shares[grams[row][2]] / (shares[NEW] + shares[CLASSES + 1:].sum())
    return p


PEERS = {"kneser-ney": lambda train, test, size: tuned_trigram(train, size).score(test), "lightgbm": lightgbm}

if __name__ == "__main__":
    size, train, test = encode(*([line.split() for line in open(path)] for path in sys.argv[1:3]))
    for name in sys.argv[3].split(",") if len(sys.argv) > 3 else PEERS:
        start = time.perf_counter()
        p = PEERS[name](train, test, size)
        print(json.dumps({"peer": name, "perplexity": float(np.exp(-np.log(p).mean())), "transitions": len(p),
                          "seconds": round(time.perf_counter() - start, 3)}), flush=True)
