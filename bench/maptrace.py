"""Match traces with SUMO's sumolib.route.mapTrace, and print one JSON object.

Usage: python3 maptrace.py INPUT.json
The input has edges (line in metres, length, successors), traces (points in metres), radius and gap.
Only the calls of mapTrace are timed.
"""
import json
import sys
import time

import rtree  # noqa: F401  Without it, sumolib silently scans every edge for every point.
import sumolib

with open(sys.argv[1]) as file:
    given = json.load(file)

net = sumolib.net.Net()
edges = []
for number, edge in enumerate(given["edges"]):
    line = [(x, y, 0) for x, y in edge["line"]]
    start, end = (net.addNode(str(point), coord=point).getID() for point in (line[0], line[-1]))
    edges.append(net.addEdge(str(number), start, end, 0, "", ""))
    net.addLane(edges[-1], 14, edge["length"], 3).setShape(line)
    edges[-1].setRawShape(line)
for edge, source in zip(given["edges"], edges):
    for number in edge["next"] or []:
        target = edges[number]
        net.addConnection(source, target, source.getLane(0), target.getLane(0), "s", "", -1, "M")
net.getNeighboringEdges(0, 0)  # builds the index

traces = [[tuple(point) for point in trace] for trace in given["traces"]]
begun = time.perf_counter()
routes = [sumolib.route.mapTrace(trace, net, given["radius"], fillGaps=given["gap"]) for trace in traces]
seconds = time.perf_counter() - begun
print(json.dumps({"seconds": seconds, "routes": [[int(edge.getID()) for edge in route] for route in routes]}))
