"""Compares topics and proportions with those of scikit-learn's LDA; one JSON line.

Usage: python sequences_lda.py DOCUMENTS.seq BASES.csv PROFILES.csv ALPHA
The two tables are from `habitcast sequences profile`. Distances are total variation, after the
topics are matched.
"""
import json
import sys

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer

words = CountVectorizer(analyzer=str.split)
counts = words.fit_transform(open(sys.argv[1]))
topics = pd.read_csv(sys.argv[2]).pivot(index="basis", columns="to", values="probability")[words.get_feature_names_out()].to_numpy()
proportions = pd.read_csv(sys.argv[3]).filter(like="basis_").to_numpy()
lda = LatentDirichletAllocation(len(topics), doc_topic_prior=float(sys.argv[4]), topic_word_prior=0.01, max_iter=60, random_state=0)
theirs = lda.fit_transform(counts)
distances = np.abs(topics[:, None] - lda.components_ / lda.components_.sum(1, keepdims=True)).sum(2) / 2
rows, columns = linear_sum_assignment(distances)
print(json.dumps({"topics": distances[rows, columns].max(), "proportions": np.abs(proportions - theirs[:, columns]).sum(1).mean() / 2}))
