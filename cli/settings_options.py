"""Makes command-line options from the fields of a settings class.

A field gives its option's name, type and default, and its docstring is the help. A `Flag` in its
annotation adds what only the command line needs.
"""

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from types import UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin

import typer

from ..schemas.base import Flag, field_docstrings
from ..schemas.config import RunConfig
from ..schemas.data_options import DataOptions
from ..schemas.goals import GOALS
from ..schemas.model_options import ModelOptions

Command = Callable[..., None]

METAVARS = {int: "N", float: "NUMBER", tuple: "A,B", bool: ""}
"""By a field's type. Any other shows its own name in capitals."""


class Option(NamedTuple):
    """An option, whose value is None unless it is given."""

    annotation: Any
    """As Typer reads it."""
    collect: Callable[[list[str]], Any] | None = None
    """Makes one value of those of a repeated option."""


def options_of(
    settings: Any,
    names: Iterable[str] | None = None,
    *,
    panel: str | None = None,
    choices: Mapping[str, Iterable[str]] | None = None,
    gflags: bool = False,
) -> dict[str, Option]:
    """The options of a settings class, by field.

    Args:
        settings: A Pydantic model or a dataclass. Only the fields in its own body count.
        names: The fields to make options of. By default, all that have a default.
        panel: The heading under which `--help` lists them.
        choices: By field, the values to list in its help, where its type does not give them.
        gflags: Spell them as TF Serving does: `--enable_batching` and `--noenable_batching`.
    """
    docstrings, options = field_docstrings(settings), {}
    defaults = vars(settings.model_construct() if hasattr(settings, "model_fields") else settings())
    for name in names or defaults:
        default, text = defaults[name], docstrings[name]
        kind, flag, values = _unwrap(settings.__annotations__[name])
        if values := (choices or {}).get(name, values):
            text += f" One of {', '.join(map(repr, values))}."
        declared = typer.Option(
            *(flag.names or _spelling(name, kind, default, gflags)).split(),
            metavar=flag.metavar or METAVARS.get(kind, name.upper()),
            help=text,
            show_default=str(default) if default else False,
            rich_help_panel=flag.panel or panel,
            min=flag.min,
            max=flag.max,
            envvar=flag.envvar,
        )
        typed = list[str] if flag.collect else str if kind is tuple else kind
        options[name] = Option(Annotated[typed | None, declared], flag.collect)
    return options


def with_options(
    parameter: str, build: Callable[..., Any], options: Mapping[str, Option]
) -> Callable[[Command], Command]:
    """Replaces a command's `parameter` by options. It receives `build(**those that are given)`."""

    def decorate(function: Command) -> Command:
        @functools.wraps(function)
        def command(**arguments: Any) -> None:
            given = {}
            for name, option in options.items():
                if (value := arguments.pop(f"{parameter}_{name}")) not in (None, []):
                    given[name] = option.collect(value) if option.collect else value
            function(**arguments, **{parameter: build(**given)})

        # Typer finds a command's options in its signature.
        own = inspect.signature(function, eval_str=True).parameters.values()
        parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in own if p.name != parameter]
        parameters += [
            inspect.Parameter(
                f"{parameter}_{name}", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind
            )
            for name, (kind, _) in options.items()
        ]
        command.__annotations__ = {p.name: p.annotation for p in parameters}
        vars(command)["__signature__"] = inspect.Signature(parameters)
        return command

    return decorate


def _unwrap(annotation: Any) -> tuple[Any, Flag, tuple[str, ...]]:
    """An annotation's plain type, its `Flag`, and its values if it is a `Literal`."""
    flag = Flag()
    while (origin := get_origin(annotation)) in (Annotated, Union, UnionType):
        annotation, *extras = get_args(annotation)
        flag = next((extra for extra in extras if isinstance(extra, Flag)), flag)
    if origin is Literal:
        return str, flag, get_args(annotation)
    return origin or annotation, flag, ()


def _spelling(name: str, kind: type, default: Any, gflags: bool) -> str:
    if gflags:
        return f"--{name}/--no{name}" if kind is bool else f"--{name}"
    name = name.replace("_", "-")
    return f"--{name}/--no-{name}" if kind is bool and default is None else f"--{name}"


# The settings of a run. `--set` reaches the model's other settings.
WORKSPACE = options_of(RunConfig, ["workspace"])
PUSH = options_of(RunConfig, ["name", "force", "fresh", "push_to", "pipeline_root", "beam"])
MODEL = options_of(
    ModelOptions,
    ["goal", "model", "code_size", "bits", "match", "metric", "clean", "false_alarm_rate"],
    panel="Model",
    choices={"goal": GOALS},
) | options_of(ModelOptions, ["epochs", "time_budget", "tune", "device", "seed"], panel="Training")
MODEL |= options_of(ModelOptions, ["false_events", "settle"], panel="Monitor")
MODEL |= options_of(ModelOptions, ["backbone", "pictures", "resolution"], panel="Pictures and text")
DATA = options_of(DataOptions, panel="Data")
del DATA["timed"]  # The goal sets it.
