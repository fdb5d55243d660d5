"""The true effects in a market of tools/market.py. Usage: effects.py MARKET.py WORLD.json WEEKS"""
import copy
import json
import runpy
import sys

import numpy as np

tool, world = runpy.run_path(sys.argv[1]), json.load(open(sys.argv[2]))
past = tool["Market"](world)
for _ in range(world["history_weeks"]):
    past.week(tool["practice"](past))


def purchases(channel):
    market = copy.deepcopy(past)
    market.revenue, market.basket = 0.0, np.ones(world["customers"])  # revenue then sums expected purchases
    for week in range(int(sys.argv[3])):
        market.week(np.full(world["customers"], -1 if week else channel))
    return market.revenue / world["customers"]


without = purchases(-1)
print(json.dumps({name: purchases(k) - without for k, name in enumerate(past.channels)}))
