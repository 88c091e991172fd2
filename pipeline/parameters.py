"""The components' parameters for one run. Loads no TensorFlow.

A local run works these out before TFX starts. On Kubeflow the first task does, in the cluster.
"""

import json
from dataclasses import dataclass

from ..schemas.config import RunConfig
from ..schemas.data_options import DataOptions
from ..schemas.model_options import ModelOptions
from ..schemas.results.encoders import ENCODERS
from ..storage.publishing import newest_version
from ..storage.versions import read_manifest
from ..storage.workspace import Workspace, model_base
from .digests import Digests
from .retraining import Retraining
from .served_version import earlier_rival

MIN_COMPONENTS = 256
"""For PCA. Enough for most hashes and codes, so that trying another size repeats no data step."""


@dataclass(frozen=True)
class Parameters:
    """TFX caches a component by those that it takes. Kubeflow passes only strings and numbers."""

    config: str
    data_options: str
    model_options: str
    tuner_config: str
    files_digest: str
    data_digest: str
    code_digest: str
    recipe: str
    """A digest of the data, the settings and the code together."""
    encoders: str
    """As JSON, by name: how the pictures and texts are seen, where not just as they are."""
    vector_rule: str
    """Which numbers are scaled as one vector."""
    components: int
    """How many components PCA is fitted with."""
    workspace: str
    """Only a cache key: the workspace, the pipeline root and the digest of `read_as`, if any."""
    checkpoints: str
    """The folder from which an interrupted training resumes."""
    base: str
    """The folder of the model's versions."""
    newest: int
    """The highest version when the run began, or 0."""
    served: str
    """The folder of the version to beat, or ""."""
    served_digest: str
    read_as: str
    """The same folder, if its reading rules change how the data is read."""
    predecessor: str
    """The same folder, if the model is to keep its codes."""
    predecessor_digest: str
    anew: str
    """Why the model is not to keep them, if it is not."""
    earlier: str
    """The folder of an older version that the model is compared with too, or ""."""
    force: int

    @classmethod
    def of(cls, config: RunConfig, digests: Digests) -> "Parameters":
        """Works them out from the settings and from what is being served."""
        workspace = Workspace(config.workspace)
        base = model_base(config)
        newest = newest_version(base)
        data_options = config.only(DataOptions).model_dump_json()
        config, dataset, served, is_read_as_served, anew = Retraining.of(config, digests)
        folder, served_digest = (str(served), read_manifest(served).digest) if served else ("", "")
        predecessor_digest = "" if anew else served_digest
        model_options = config.only(ModelOptions).model_dump_json()
        cache_keys = workspace.root, config.pipeline_root or "", served_digest * is_read_as_served
        return cls(
            config=config.model_dump_json(indent=2),
            data_options=data_options,
            model_options=model_options,
            tuner_config=json.dumps({"options": model_options, "code_digest": digests.code}),
            files_digest=digests.files,
            data_digest=digests.data,
            code_digest=digests.code,
            recipe=digests.recipe,
            encoders=ENCODERS.dump_json(dataset.encoders).decode(),
            vector_rule=config.vector_rule(dataset),
            components=max(MIN_COMPONENTS, config.code_size or 0, config.bits or 0),
            workspace=" ".join(filter(None, map(str, cache_keys))),
            checkpoints=str(workspace.checkpoints / (digests.recipe + predecessor_digest[:16])),
            base=str(base),
            newest=newest,
            served=folder,
            served_digest=served_digest,
            read_as=folder * is_read_as_served,
            predecessor="" if anew else folder,
            predecessor_digest=predecessor_digest,
            anew=anew,
            earlier=str(earlier_rival(served, digests) or "") if served else "",
            force=int(config.force),
        )
