"""The SavedModel's signatures: raw values in, and the user's own units out."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from ...models.core.noise import Noise
from ...schemas import signatures as names
from ...schemas.dataset import LENGTH
from ...schemas.manifest import MANIFEST_FILE, Manifest
from ...schemas.results.units import UNITS_FILE
from ...serving.saved_model import write_warmup
from ..artifacts import files
from ..artifacts.raw_examples import stored_tensors
from ..transform.conform import conformed
from ..transform.layout import Layout
from ..transform.rows import restored, restored_future
from .any_length import AnyLength, with_any_length
from .example_parsing import parsed
from .public_manifest import public_manifest
from .raw_inputs import Specs, blank_example, blank_request, raw_specs, shape_checks, spec
from .saving import save

Tensors = Mapping[str, Any]

DATE_DRAWS = -2
"""The fork of a seed's noise that places its dates. The model's own forks count from 0."""
MOST_DESCRIPTIONS = 64
"""Each row of a `describe` request is answered with the whole manifest."""


class Signature(NamedTuple):
    takes: Specs
    function: Callable[[Tensors], Tensors]


def export(
    autoencoder: Any,
    heads: Any,
    to_rows: Callable[[Tensors], Any],
    layout: Layout,
    manifest: Manifest,
    folder: Path,
) -> None:
    network = _Network(autoencoder, heads, layout)
    signatures = {
        **_raw_signatures(network, to_rows, layout),
        **_generating_signatures(network, layout, manifest.model.code_size),
        **_gate_signatures(network, to_rows, layout),
    }
    if autoencoder.takes_any_length:
        manifest = with_any_length(manifest)
        for name, function in _of_any_length(autoencoder, heads, to_rows, layout).items():
            signatures[name] = signatures[name]._replace(function=function)
    signatures[names.DESCRIBE] = _describe(public_manifest(manifest))
    save({name: _checking(signature) for name, signature in signatures.items()}, folder)

    requests = {name: blank_request(signature.takes) for name, signature in signatures.items()}
    requests[names.DEFAULT]["examples"] = np.array([blank_example(layout.dataset)], object)
    write_warmup(folder, requests.items())
    files.write_json(manifest, str(folder / MANIFEST_FILE))
    files.write_json(layout.units, str(folder / UNITS_FILE))


def _checking(signature: Signature) -> Any:
    def checked(inputs: Tensors) -> Tensors:
        with tf.control_dependencies(shape_checks(inputs, signature.takes)):
            return signature.function(inputs)

    return tf.function(checked, [signature.takes], autograph=False)


class _Network:
    """The model's steps on flat rows. Each is traced once, however many signatures call it."""

    def __init__(self, autoencoder: Any, heads: Any, layout: Layout) -> None:
        def traced(function: Callable[[Any], Any]) -> Any:
            rows = tf.TensorSpec((None, layout.width), tf.float32)
            return tf.function(lambda x: function(x), [rows], autograph=False)

        self.autoencoder, self.own_code = autoencoder, heads.own_code
        self.encode = traced(lambda x: heads.served_code(autoencoder.encode(x)))
        self.reconstruct = traced(autoencoder.reconstruct)
        self.hash = traced(heads.hash)
        self.score = traced(lambda x: _for_all_features(heads.score(x), len(layout.error_names)))


def _for_all_features(answer: Tensors, count: int) -> Tensors:
    """The last features may have no column in a row, as a date with no cycle has none."""
    errors = answer["feature_error"]
    return {**answer, "feature_error": tf.pad(errors, [(0, 0), (0, count - errors.shape[1])])}


def _raw_signatures(
    network: _Network, to_rows: Callable[[Tensors], Any], layout: Layout
) -> dict[str, Signature]:
    dataset = layout.dataset

    def rows(raw: Tensors) -> Any:
        return to_rows(conformed(raw, dataset))

    def reconstruct(raw: Tensors) -> Tensors:
        return restored(network.reconstruct(rows(raw)), layout, raw)

    def from_examples(inputs: Tensors) -> Tensors:
        x = rows(parsed(inputs["examples"], dataset))
        return {
            "code": network.encode(x),
            "hash": network.hash(x),
            "score": network.score(x)["score"],
        }

    functions: dict[str, Callable[[Tensors], Tensors]] = {
        names.ENCODE: lambda raw: {"code": network.encode(rows(raw))},
        names.HASH: lambda raw: {"hash": network.hash(rows(raw))},
        names.SCORE: lambda raw: network.score(rows(raw)),
        names.RECONSTRUCT: reconstruct,
    }
    if network.autoencoder.can_predict:
        functions[names.FUTURE] = lambda raw: restored_future(
            network.autoencoder.future(rows(raw)), layout
        )
    signatures = {name: Signature(raw_specs(dataset), f) for name, f in functions.items()}
    if dataset.of_kind("image"):
        encoded = raw_specs(dataset, encoded_images=True)
        signatures |= {names.bytes_twin(n): Signature(encoded, f) for n, f in functions.items()}
    return signatures | {names.DEFAULT: Signature(spec("examples", "string"), from_examples)}


def _generating_signatures(
    network: _Network, layout: Layout, code_size: int
) -> dict[str, Signature]:
    autoencoder = network.autoencoder
    takes = spec("code", "float32", code_size)
    if layout.dataset.of_kind("sequence"):
        takes |= spec(LENGTH, "int64")

    def decode(inputs: Tensors) -> Tensors:
        length = inputs.get(LENGTH)
        x = autoencoder.decode(network.own_code(inputs["code"]), length)
        return restored(x, layout, None if length is None else {LENGTH: length})

    signatures = {names.DECODE: Signature(takes, decode)}
    if autoencoder.can_sample:
        seeds = spec("seed", "int64")
        sample = tf.function(
            lambda seed: autoencoder.sample(seed), list(seeds.values()), autograph=False
        )

        def draw(inputs: Tensors) -> Tensors:
            share = Noise.of_seeds(inputs["seed"]).fork(DATE_DRAWS).uniform(1)[:, 0]
            return restored(sample(inputs["seed"]), layout, share=share)

        signatures[names.SAMPLE] = Signature(seeds, draw)
        signatures[names.SAMPLE_TRANSFORMED] = Signature(seeds, lambda i: {"x": sample(i["seed"])})
    return signatures


def _of_any_length(
    autoencoder: Any, heads: Any, to_rows: Callable[[Tensors], Any], layout: Layout
) -> dict[str, Callable[[Tensors], Tensors]]:
    folding = AnyLength(autoencoder.body, heads, to_rows, layout)
    takes = [raw_specs(layout.dataset)]
    encode = tf.function(lambda raw: folding.encode(raw), takes, autograph=False)
    score = tf.function(lambda raw: folding.score(raw), takes, autograph=False)

    def from_examples(inputs: Tensors) -> Tensors:
        raw = parsed(inputs["examples"], layout.dataset)
        code = encode(raw)
        served = heads.served_code(code)
        return {"code": served, "hash": heads.hasher(code), "score": score(raw)["score"]}

    return {
        names.ENCODE: lambda raw: {"code": heads.served_code(encode(raw))},
        names.HASH: lambda raw: {"hash": heads.hasher(encode(raw))},
        names.SCORE: lambda raw: score(raw),
        names.RECONSTRUCT: folding.reconstruct,
        names.DECODE: folding.decode,
        names.DEFAULT: from_examples,
    }


def _gate_signatures(
    network: _Network, to_rows: Callable[[Tensors], Any], layout: Layout
) -> dict[str, Signature]:
    stored: Specs = {}
    for name, tensor in stored_tensors(layout.dataset).items():
        stored |= spec(name, tensor.dtype, *tensor.shape)

    def answer(inputs: Tensors) -> Tensors:
        x = inputs["x"]
        steps = {
            "code": network.encode,
            "hash": network.hash,
            "reconstruction": network.reconstruct,
        }
        return {name: step(x) for name, step in steps.items()} | network.score(x)

    return {
        names.TRANSFORM: Signature(stored, lambda inputs: {"x": to_rows(inputs)}),
        names.ANSWER_TRANSFORMED: Signature(spec("x", "float32", layout.width), answer),
    }


def _describe(manifest: Manifest) -> Signature:
    def describe(inputs: Tensors) -> Tensors:
        count = tf.size(inputs["request"])
        few = tf.Assert(count <= MOST_DESCRIPTIONS, ["`describe` takes one string."])
        with tf.control_dependencies([few]):
            return {"manifest": tf.fill([count], manifest.model_dump_json())}

    return Signature(spec("request", "string"), describe)
