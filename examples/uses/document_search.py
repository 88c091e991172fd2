"""Finds similar documents by 32-bit hashes. The documents are the docstrings of four modules."""

import inspect

import pandas as pd
from scipy import linalg, signal, stats
from sklearn import metrics

from diabolo import pipeline
from diabolo.serving import Index

documents = pd.DataFrame(
    {"name": f"{module.__name__}.{name}", "module": module.__name__, "text": member.__doc__[:1000]}
    for module in (linalg, metrics, signal, stats)
    for name, member in inspect.getmembers(module, inspect.isfunction)
    if member.__doc__
)

pipeline.run(
    documents, goal="hash", match="topics", bits=32, id="name", label="module", name="documents"
)
index = Index.build(documents, "diabolo-workspace", "documents")
matches = index.search(documents, k=6, rerank=True).query("query != match")

modules = documents["module"].to_numpy()
precision = (modules[matches["query"]] == modules[matches["match"]]).mean()
print(matches.query("name == 'scipy.linalg.svd'")[["match_name", "distance", "code_distance"]])
print(f"{precision:.1%} of the matches are from the query's own module.")
