"""An objective as plain data, which a replica can descend with no model in its process."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from ....schemas.errors import InputError
from ...backends import Devices, Tensor
from ...core.replica import as_replica
from ..data.batch_sampler import Batches, batch_of
from ..loop import Objective, terms_and_gradients
from ..plan import Plan

GIVEN = "given_"


class StepSpec(NamedTuple):
    """What a replica must know to call a traced step: its variables, inputs and outputs."""

    variables: list[dict[str, Any]]
    """What `keras.Variable` needs to make each of the objective's."""
    trained: list[int]
    """The places, among those, of the ones that have gradients."""
    assigned: list[int]
    """And of those that a step itself assigns, such as the count of steps."""
    terms: int
    inputs: list[str]
    outputs: list[str]


@dataclass(frozen=True)
class TracedStep:
    """One replica's part of a training step, as a serialized TensorFlow graph."""

    plan: Plan
    spec: StepSpec
    graph: bytes
    constants: Sequence[np.ndarray]

    @classmethod
    def of(cls, objective: Objective, plan: Plan, batches: Batches) -> "TracedStep":
        """Traces one replica's part of a step as a pure function of the variables' values."""
        variables, assigned = objective.variables, []

        def pure(number: Tensor, cells: list[Tensor], values: list[Tensor]) -> list[Tensor]:
            scope = keras.StatelessScope(list(zip(variables, values, strict=True)))
            with scope, as_replica(number, plan.devices, plan.xla):
                objective.steps.assign_add(1)
                terms, gradients = terms_and_gradients(objective, batch_of(cells, objective.graphs))
                after = [variable.value for variable in variables]
            assigned[:] = [place for place, old in enumerate(values) if after[place] is not old]
            return [terms, *(after[place] for place in assigned), *gradients]

        cells = batches.share(0, plan.devices.replicas).cells(0)
        traced = tf.function(pure, autograph=False, jit_compile=plan.xla)
        function = traced.get_concrete_function(
            tf.TensorSpec((), tf.int32),
            [tf.TensorSpec(cell.shape, cell.dtype) for cell in cells],
            [tf.TensorSpec(variable.shape, variable.dtype) for variable in variables],
        )
        places = {id(variable): place for place, variable in enumerate(variables)}
        spec = StepSpec(
            [{"name": v.name, "shape": list(v.shape), "dtype": v.dtype} for v in variables],
            [places[id(variable)] for variable in objective.trainable_variables],
            assigned,
            len(objective.term_names),
            [tensor.op.name for tensor in function.inputs],
            [tensor.name for tensor in function.outputs],
        )
        graph = _without_placeholders(function.graph.as_graph_def()).SerializeToString()
        return cls(plan, spec, graph, [tensor.numpy() for tensor in function.captured_inputs])

    def gradients(
        self, number: Tensor, cells: list[Tensor], values: list[Tensor]
    ) -> tuple[Tensor, list[Tensor], list[Tensor]]:
        """The terms, the `assigned` variables' new values, and the `trained` ones' gradients."""
        given = [number, *cells, *values, *map(tf.constant, self.constants)]
        graph = tf.compat.v1.GraphDef.FromString(self.graph)
        inputs = {f"{GIVEN}{name}:0": x for name, x in zip(self.spec.inputs, given, strict=True)}
        terms, *rest = tf.graph_util.import_graph_def(graph, inputs, self.spec.outputs)
        return terms, rest[: len(self.spec.assigned)], rest[len(self.spec.assigned) :]

    def packed(self) -> list[np.ndarray]:
        plan = vars(self.plan) | {"devices": _described(self.plan.devices)}
        header = np.array(json.dumps([plan, self.spec]))
        return [header, np.frombuffer(self.graph, np.uint8), *self.constants]

    @classmethod
    def unpacked(cls, arrays: Sequence[np.ndarray], devices: Devices) -> "TracedStep":
        header, graph, *constants = arrays
        plan, spec = json.loads(str(header))
        if plan["devices"] != _described(devices):
            raise InputError(
                f"All workers need the same devices. The chief counts {plan['devices']} on them "
                f"all, and this one {_described(devices)}."
            )
        return cls(Plan(**plan | {"devices": devices}), StepSpec(*spec), graph.tobytes(), constants)


def _without_placeholders(graph: Any) -> Any:
    """XLA refuses one even if nothing reads it, so each becomes a copy of what will be given."""
    for node in graph.node:
        if node.op == "Placeholder":
            copy = {
                "op": "Identity",
                "input": [GIVEN + node.name],
                "attr": {"T": node.attr["dtype"]},
            }
            node.CopyFrom(tf.compat.v1.NodeDef(name=node.name, **copy))
    return graph


def _described(devices: Devices) -> str:
    return f"{devices.replicas} {devices.kind.upper()}s"
