"""A verdict beside what fresh rows really get, worked out with scikit-learn's PCA."""

import numpy as np
from sklearn.decomposition import PCA

from diabolo import pipeline, readers
from diabolo.components.artifacts.predictors import SavedModelPredictor
from diabolo.schemas.data_options import DataOptions


def forecast_and_outcome(kind, seed, folder):
    """The run's result, and the pushed model's error over PCA's on the fresh rows."""
    rows, fresh = kind(np.random.default_rng(seed))
    rows.to_csv(folder / "rows.csv", index=False)
    result = pipeline.run(folder / "rows.csv", workspace=folder / "workspace")
    model = SavedModelPredictor(folder / "workspace" / "serving" / "model" / "1")
    given, dataset = DataOptions(data=str(folder / "rows.csv")), model.layout.dataset
    pieces = readers.training_shards(given, dataset)
    read = readers.Batch.joined(
        [b for p in pieces for b in readers.read_training_shard(p, given, dataset)]
    )
    training = model.transform(read.take(read.splits == 0).tensors)
    x = model.transform(readers.convert(fresh, dataset).tensors)

    def filled(rows):
        return np.where(np.isnan(rows), np.nanmean(training, axis=0), rows)

    pca = PCA(result.model.pca_components).fit(filled(training))
    rebuilt = model.predict(x)["reconstruction"], pca.inverse_transform(pca.transform(filled(x)))
    own, by_pca = (np.nansum(np.square(x - guess)) for guess in rebuilt)
    return result, own / by_pca
