#!/bin/sh
# How the first release wrote these files from the simulated data above. They are never written again:
# a later format gets a folder of its own.
set -e
habitcast customers fit ../events.csv --stimuli email,catalog -o full.model
habitcast customers fit ../events.csv --stimuli email,catalog --model plain -o plain.model
# extras.model was fitted to a larger simulated log, with --holidays, --attributes and --synergy.
for name in full plain extras; do
	habitcast customers forecast $name.model ../events.csv --horizon 2w -o $name.csv
done
for name in customer segment; do
	habitcast customers plan full.model ../events.csv ../$name.yaml -o $name.model
	habitcast customers assign $name.model ../events.csv -o $name.csv
done
for name in blend individual global; do
	habitcast sequences fit ../visits.csv --gap 30m --model $name -o $name.model
done
for name in simplicial simplicial-map mixture; do
	habitcast sequences fit ../visits.csv --model $name --components 2 -o $name.model
done
for name in blend individual global simplicial simplicial-map mixture; do
	habitcast sequences predict $name.model ../visits.csv --top 2 -o $name.csv
done
habitcast points cluster ../points.csv -o clusters.model
habitcast points fit ../points.csv -o density.model
habitcast points fit ../points.csv --given x -o conditional.model
for name in clusters density conditional; do
	habitcast points score $name.model ../points.csv -o $name.csv
done
for name in pooled dissertation; do
	habitcast roads fit ../network.csv ../samples.csv --model $name -o $name.model
	habitcast roads eta $name.model ../routes.csv -o $name.csv
	habitcast roads export $name.model --at 08:00 -o $name-links.csv
done
