"""TFX's annotations for function components, in a form that type checkers follow."""

from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import apache_beam as beam
from tfx.v1.dsl import components

if TYPE_CHECKING:
    Artifact = TypeVar("Artifact")
    Input = Annotated[Artifact, "input"]
    OptionalInput = Annotated[Artifact | None, "input"]
    Output = Annotated[Artifact, "output"]
    Text = str
    Number = int
    BeamPipeline = Any
else:
    Input = OptionalInput = components.InputArtifact
    Output = components.OutputArtifact
    Text = components.Parameter[str]
    Number = components.Parameter[int]
    BeamPipeline = components.BeamComponentParameter[beam.Pipeline]

component: Any = components.component
