"""The SavedModel's signatures: raw values in, and the user's own units out."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from ...models.core.noise import Noise
from ...schemas import signatures as names
from ...schemas.dataset import LENGTH, SHARED
from ...schemas.goals import GOALS
from ...schemas.manifest import MANIFEST_FILE, Manifest
from ...schemas.results.units import UNITS_FILE
from ...serving.saved_model import write_warmup
from ..artifacts import files
from ..artifacts.transform_graph import TransformFn, stored_specs
from ..features.base import Tensors, requiring
from ..features.dates import DATE_POSITION
from ..features.layout import Layout
from ..features.registry import conform
from ..features.sequences import raw_steps
from .example_parsing import parse_examples
from .infinities import as_far_values, has_infinity
from .input_specs import Specs, raw_specs, requiring_shapes, spec, warmup_example, warmup_request
from .inspection import Inspection, with_blanks
from .long_sequences import AnyLength, with_any_length
from .monitoring import FittedMonitor
from .public_manifest import public_manifest
from .saving import save

DATE_FORK = -2
"""The fork of a seed's noise that places its dates. The model's own forks count from 0."""
MAX_DESCRIPTIONS = 64
"""Each row of a `describe` request is answered with the whole manifest."""


class Signature(NamedTuple):
    """A function of the SavedModel, with what it takes."""

    specs: Specs
    function: Callable[[Tensors], Tensors]

    def checked(self) -> Any:
        """As a `tf.function` that checks the shapes of its inputs."""

        def checked(inputs: Tensors) -> Tensors:
            with requiring_shapes(inputs, self.specs):
                return self.function(inputs)

        return _traced(checked, self.specs)


def export(
    heads: Any,
    transform_fn: TransformFn,
    layout: Layout,
    manifest: Manifest,
    folder: Path,
    monitor: FittedMonitor | None = None,
    inspection: Inspection | None = None,
) -> None:
    """Writes the SavedModel of `heads` and their autoencoder, with its manifest and warm-up."""
    network = _Network(heads, transform_fn, layout, inspection)
    signatures = {
        **_raw_signatures(network, layout),
        **_decoding_signatures(network, layout, manifest.model.code_size),
        **_evaluator_signatures(network, layout),
    }
    if manifest.model.measure == "imputation" or heads.masked is not None:
        signatures[names.IMPUTE_TRANSFORMED] = Signature(
            spec("x", "float32", layout.width), lambda inputs: {"x": network.impute(inputs["x"])}
        )
    if GOALS[manifest.goal].reports_neighbours and heads.autoencoder.decodes_rows:
        rows = spec("x", "float32", layout.width)
        signatures[names.SEARCH_TRANSFORMED] = Signature(rows, lambda i: network.query(i["x"]))
    if heads.autoencoder.body.takes_any_length:
        manifest = with_any_length(manifest)
        for name, function in _any_length_functions(heads, transform_fn, layout).items():
            signatures[name] = signatures[name]._replace(function=function)
    if monitor:
        signatures |= {name: Signature(*parts) for name, parts in monitor.signatures().items()}
    if window := layout.dataset.reading.window:
        signatures[names.SCORE] = _of_whole_windows(signatures[names.SCORE], window)
    signatures[names.DESCRIBE] = _describe_signature(public_manifest(manifest))
    save({name: signature.checked() for name, signature in signatures.items()}, folder)

    requests = {name: warmup_request(signature.specs) for name, signature in signatures.items()}
    requests[names.DEFAULT]["examples"] = np.array([warmup_example(layout.dataset)], object)
    if window:
        whole = np.ones((1, *layout.dataset.features[0].shape), np.float32)
        requests[names.SCORE] = {SHARED: whole, LENGTH: np.array([window])}
    write_warmup(folder, requests.items())
    files.write_json(manifest, str(folder / MANIFEST_FILE))
    files.write_json(layout.units, str(folder / UNITS_FILE))


def _of_whole_windows(signature: Signature, window: int) -> Signature:
    """Too few steps would be padded, and padding looks normal."""

    def function(raw: Tensors) -> Tensors:
        message = f"`{LENGTH}` must be {window}: a shorter window cannot be scored."
        with requiring(raw[LENGTH] >= window, message):
            return signature.function({name: tf.identity(cells) for name, cells in raw.items()})

    return signature._replace(function=function)


def _traced(function: Callable[[Any], Any], specs: Any) -> Any:
    """A function that is traced once, however many signatures call it."""
    return tf.function(lambda inputs: function(inputs), [specs], autograph=False)


class _Network:
    """The model's functions of flat rows."""

    def __init__(
        self, heads: Any, transform_fn: TransformFn, layout: Layout, inspection: Inspection | None
    ) -> None:
        def score(x: Any) -> Tensors:
            # The last features may have no column in a row, as a date with no cycle has none.
            outputs = heads.score(x)
            padding = len(layout.error_names) - outputs["feature_error"].shape[1]
            errors = tf.pad(outputs["feature_error"], [(0, 0), (0, padding)])
            return {**outputs, "feature_error": errors}

        rows = tf.TensorSpec((None, layout.width), tf.float32)
        self.heads, self.autoencoder, self.transform = heads, heads.autoencoder, transform_fn
        self.encode = _traced(lambda x: heads.served_code(self.autoencoder.encode(x)), rows)
        self.reconstruct = _traced(self.autoencoder.reconstruct, rows)
        self.impute = _traced(heads.impute, rows)
        self.hash = _traced(heads.hash, rows)
        self.query = _traced(heads.query, rows)
        self.score = _traced(score, rows)
        self.inspect = inspection and _traced(
            lambda stored: inspection.score(stored, layout),
            stored_specs(layout.dataset.as_inspected),
        )


def _raw_signatures(network: _Network, layout: Layout) -> dict[str, Signature]:
    dataset, autoencoder = layout.dataset, network.autoencoder

    def rows(raw: Tensors) -> Any:
        return network.transform(conform(raw, dataset))

    def score(raw: Tensors) -> Tensors:
        if network.inspect:
            outputs = network.inspect(conform(raw, dataset.as_inspected))
            return {name: values for name, values in outputs.items() if name != "baseline"}
        stored = conform(as_far_values(raw, dataset), dataset)
        return scored(stored, network.transform(stored))

    def scored(stored: Tensors, x: Any) -> Tensors:
        outputs = names.without_parts(network.score(x))
        return with_blanks(outputs, stored, layout, network.heads.scorer.calibration)

    def default(inputs: Tensors) -> Tensors:
        raw = parse_examples(inputs["examples"], dataset)
        x = network.transform(stored := conform(raw, dataset))
        codes = {"code": network.encode(x), "hash": network.hash(x)}
        if network.inspect:
            return codes | {"score": score(raw)["score"]}
        far = tf.cond(
            has_infinity(stored, dataset),
            lambda: network.transform(as_far_values(stored, dataset)),
            lambda: x,
        )
        return codes | {"score": scored(stored, far)["score"]}

    functions: dict[str, Callable[[Tensors], Tensors]] = {
        names.ENCODE: lambda raw: {"code": network.encode(rows(raw))},
        names.HASH: lambda raw: {"hash": network.hash(rows(raw))},
        names.SCORE: score,
        names.RECONSTRUCT: lambda raw: layout.inverse_transform(
            network.reconstruct(rows(raw)), raw
        ),
    }
    if autoencoder.decodes_rows:
        functions[names.QUERY] = lambda raw: network.query(rows(raw))
    if dataset.is_table:
        functions[names.IMPUTE] = lambda raw: layout.impute(network.impute(rows(raw)), raw)
    if autoencoder.can_predict and (sequence := dataset.sequence):
        functions[names.FUTURE] = lambda raw: raw_steps(
            autoencoder.future(rows(raw)), sequence, layout.units
        )
    signatures = {name: Signature(raw_specs(dataset), f) for name, f in functions.items()}
    if dataset.images:
        encoded = raw_specs(dataset, encoded_images=True)
        signatures |= {names.bytes_twin(n): Signature(encoded, f) for n, f in functions.items()}
    return signatures | {names.DEFAULT: Signature(spec("examples", "string"), default)}


def _decoding_signatures(network: _Network, layout: Layout, code_size: int) -> dict[str, Signature]:
    lengths = spec(LENGTH, "int64") if layout.dataset.sequence else {}

    def decode(inputs: Tensors) -> Tensors:
        x = network.autoencoder.decode(network.heads.own_code(inputs["code"]), inputs.get(LENGTH))
        return layout.inverse_transform(x, {name: inputs[name] for name in lengths})

    signatures = {names.DECODE: Signature(spec("code", "float32", code_size) | lengths, decode)}
    if network.autoencoder.decodes_rows:
        signatures[names.DECODE_POINT] = Signature(
            spec("code", "float32", code_size), lambda i: {"point": network.heads.point(i["code"])}
        )
    if (sampler := network.heads.sampler) is not None:
        seeds = spec("seed", "int64")
        sample = _traced(sampler.sample, seeds["seed"])

        def sample_raw(inputs: Tensors) -> Tensors:
            position = Noise.of_seeds(inputs["seed"]).fork(DATE_FORK).uniform(1)[:, 0]
            return layout.realize(sample(inputs["seed"]), {DATE_POSITION: position})

        signatures[names.SAMPLE] = Signature(seeds, sample_raw)
        signatures[names.SAMPLE_TRANSFORMED] = Signature(seeds, lambda i: {"x": sample(i["seed"])})
    return signatures


def _any_length_functions(
    heads: Any, transform_fn: TransformFn, layout: Layout
) -> dict[str, Callable[[Tensors], Tensors]]:
    model, specs = AnyLength(heads, transform_fn, layout), raw_specs(layout.dataset)
    encode = _traced(model.encode, specs)
    score = _traced(lambda raw: model.score(as_far_values(raw, layout.dataset)), specs)

    def default(inputs: Tensors) -> Tensors:
        raw = parse_examples(inputs["examples"], layout.dataset)
        code = encode(raw)
        served = heads.served_code(code)
        return {"code": served, "hash": heads.hasher(code), "score": score(raw)["score"]}

    return {
        names.ENCODE: lambda raw: {"code": heads.served_code(encode(raw))},
        names.HASH: lambda raw: {"hash": heads.hasher(encode(raw))},
        names.SCORE: score,
        names.RECONSTRUCT: model.reconstruct,
        names.DECODE: model.decode,
        names.DEFAULT: default,
    }


def _evaluator_signatures(network: _Network, layout: Layout) -> dict[str, Signature]:
    def answer(inputs: Tensors) -> Tensors:
        x = inputs["x"]
        codes = {"code": network.encode(x), "hash": network.hash(x)}
        return codes | {"reconstruction": network.reconstruct(x)} | network.score(x)

    stored, inspecting = stored_specs(layout.dataset), {}
    if inspect := network.inspect:
        specs = stored_specs(layout.dataset.as_inspected)
        inspecting[names.INSPECT_STORED] = Signature(specs, inspect)
    return inspecting | {
        names.TRANSFORM: Signature(stored, lambda inputs: {"x": network.transform(inputs)}),
        names.ANSWER_TRANSFORMED: Signature(spec("x", "float32", layout.width), answer),
    }


def _describe_signature(manifest: Manifest) -> Signature:
    def describe(inputs: Tensors) -> Tensors:
        count = tf.size(inputs["request"])
        with requiring(count <= MAX_DESCRIPTIONS, "`describe` takes one string."):
            return {"manifest": tf.fill([count], manifest.model_dump_json())}

    return Signature(spec("request", "string"), describe)
