"""A field of a settings class is all that an option needs."""

from dataclasses import dataclass
from typing import Annotated, Literal

import pytest
import typer
from pydantic import PositiveInt
from typer.testing import CliRunner

from diabolo.cli.settings_options import options_of, with_options
from diabolo.schemas.base import Flag, Names, Schema
from diabolo.schemas.data_options import DataOptions
from diabolo.schemas.goals import GOALS
from support.commands import invoke


class Brew(Schema):
    cup_count: PositiveInt = 2
    """How many cups."""
    leaf: Literal["green", "black"] | None = None
    """The kind of tea."""
    spices: Annotated[Names, Flag(collect=",".join)] = ()
    """What to add."""
    milk: bool | None = None
    """Whether to add milk."""


@dataclass(frozen=True)
class Kettle:
    """A dataclass, whose docstrings are read from the source."""

    max_degrees: Annotated[int, Flag(max=100)] = 90
    """Where heating stops."""
    keep_warm: bool = True
    """Heat again as it cools."""


def call(settings, line, **style):
    """The settings that the command received, if any, and what it printed."""
    received, app = [], typer.Typer()

    @app.command()
    @with_options("given", settings, options_of(settings, **style))
    def command(given):
        received.append(given)

    result = CliRunner().invoke(app, line, env={"COLUMNS": "200"}, catch_exceptions=False)
    return next(iter(received), None), result.output


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("", {}),
        ("--cup-count 3 --leaf green", {"cup_count": 3, "leaf": "green"}),
        ("--spices mint,ginger --spices clove", {"spices": ("mint", "ginger", "clove")}),
        ("--no-milk", {"milk": False}),
    ],
)
def test_only_the_given_options_reach_the_settings(line, expected):
    assert call(Brew, line)[0].model_dump(exclude_unset=True) == expected


def test_flags_may_be_spelt_as_tf_serving_spells_them():
    assert call(Kettle, "--max_degrees 0 --nokeep_warm", gflags=True)[0] == Kettle(0, False)
    assert call(Kettle, "--max_degrees 101", gflags=True)[0] is None


@pytest.mark.parametrize(
    ("settings", "texts"),
    [(Brew, ["How many cups.", "(2)", "'green', 'black'"]), (Kettle, ["Where heating stops."])],
)
def test_the_help_is_the_docstring_with_the_default_and_the_choices(settings, texts):
    shown = call(settings, "--help")[1]
    assert all(text in shown for text in texts)


def test_run_has_each_data_setting_and_lists_each_goal():
    shown = invoke("run", "--help").stdout
    names = DataOptions.model_fields.keys() - {"data", "timed"}
    assert all(f"--{name.replace('_', '-')}" in shown for name in names)
    assert all(repr(goal) in shown for goal in GOALS)
