"""Learns what benign tumours look like, and flags the others, with a reason for each."""

from sklearn.datasets import load_breast_cancer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

from diabolo import pipeline, serving

tumours = load_breast_cancer(as_frame=True)
malignant = tumours.target == 0
known, new = train_test_split(tumours.data, test_size=0.3, random_state=0)

result = pipeline.run(known[~malignant[known.index]], goal="detect", clean=True, name="tumours")
scores = serving.load("diabolo-workspace", "tumours").score(new)

auc = roc_auc_score(malignant[new.index], scores["score"])
print(scores.nlargest(5, "score"))
print(f"ROC-AUC {auc:.3f} on tumours that it never saw. The report: {result.report}")
