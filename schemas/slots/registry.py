"""The members of each slot by name: the built-in ones, and those that plugins register.

Settings are checked before Keras loads, so a built-in member is listed by its place in
`diabolo.models` and imported on first use. Its settings class is listed beside it. Where that is
left out it is read from the member, which loads Keras whenever that member is named.
"""

import importlib
import pkgutil
import runpy
import sys
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from ..errors import InputError
from . import bodies, settings

Member = TypeVar("Member", bound=type)
SettingsClass = type[settings.Settings]


class Registry:
    """The classes that can fill one slot. The first built-in one is the default."""

    def __init__(self, slot: str, base: SettingsClass) -> None:
        self.slot, self.base = slot, base
        self.built_in: dict[str, tuple[str, Any]] = {}
        self.plugins: dict[str, Any] = {}

    def add(self, name: str, place: str, settings_class: SettingsClass | None = None) -> None:
        """Lists a built-in member, whose `place` is `module:Class` within `diabolo.models`."""
        self.built_in[name] = place, settings_class

    def register(self, name: str) -> Callable[[Member], Member]:
        """Returns a class decorator, after which the settings can select the class by `name`."""

        def decorator(member: Member) -> Member:
            self.plugins[name] = member
            return member

        return decorator

    def __getitem__(self, name: str) -> Any:
        """Returns the class with that name, or raises an `InputError` that lists the choices."""
        if name in self.plugins:
            return self.plugins[name]
        self.check_built_in(name)
        return pkgutil.resolve_name(f"diabolo.models.{self.built_in[name][0]}")

    def check_built_in(self, name: str) -> None:
        """Raises an `InputError` unless a member has that name without any plugin."""
        if name not in self.built_in:
            raise InputError(
                f"There is no {self.slot} {name!r}. Choose from {', '.join(self.built_in)}, or "
                "name the module that registers it in `plugins`."
            )

    def settings_class(self, name: str) -> SettingsClass | None:
        """Returns the class of a member's settings, or None until its plugin has been loaded."""
        if name in self.built_in:
            return self.built_in[name][1] or self[name].settings_class
        return self[name].settings_class if name in self.plugins else None

    def owner_of(self, setting: str) -> Any:
        """Returns the settings class of the built-in member that adds this setting, or None."""
        listed = (cls for _, cls in self.built_in.values() if cls)
        owners = (cls for cls in listed if setting in cls.model_fields)
        return None if setting in self.base.model_fields else next(owners, None)


BODIES = Registry("body", settings.BodySettings)
BODIES.add("stack", "bodies.stack:Stack", bodies.StackSettings)
BODIES.add("randnet", "contrib.randnet:RandNet", bodies.RandNetSettings)
BODIES.add("projected", "bodies.projected:Projected", bodies.ProjectedSettings)
BODIES.add("additive", "bodies.additive:Additive", bodies.AdditiveSettings)
BODIES.add("tree", "contrib.tree:Trees", bodies.TreeSettings)
BODIES.add("gated", "contrib.gated:Gated", bodies.GatedSettings)
BODIES.add("recursive", "contrib.recursive:Recursive", bodies.RecursiveSettings)
BODIES.add("dual", "contrib.dual:Dual", bodies.DualSettings)
BODIES.add("pixel", "contrib.pixelgan:Pixel", settings.BodySettings)

CODES = Registry("code", settings.CodeSettings)
CODES.add("plain", "codes.plain:Plain", settings.CodeSettings)
CODES.add("binary", "codes.binary:Binary", settings.CodeSettings)
CODES.add("variational", "codes.variational:Variational", settings.VariationalSettings)
CODES.add("adversarial", "codes.adversarial:Adversarial", settings.AdversarialSettings)
CODES.add("symmetric", "contrib.symmetric:Symmetric", settings.SymmetricSettings)

CORRUPTIONS = Registry("corruption", settings.CorruptionSettings)
CORRUPTIONS.add("none", "corruptions:Corruption", settings.CorruptionSettings)
CORRUPTIONS.add("auto", "corruptions:GaussianNoise", settings.CorruptionSettings)
CORRUPTIONS.add("gaussian", "corruptions:GaussianNoise", settings.CorruptionSettings)
CORRUPTIONS.add("masking", "corruptions:Masking", settings.CellNoiseSettings)
CORRUPTIONS.add("salt_and_pepper", "corruptions:SaltAndPepper", settings.CellNoiseSettings)

LOSSES = Registry("loss", settings.LossSettings)
LOSSES.add("squared", "losses.residuals:Squared", settings.LossSettings)
LOSSES.add("gaussian", "losses.likelihoods:Gaussian", settings.LossSettings)
LOSSES.add("cross_entropy", "losses.likelihoods:CrossEntropy", settings.LossSettings)
LOSSES.add("correntropy", "losses.residuals:Correntropy", settings.LossSettings)
LOSSES.add("hinge", "losses.residuals:Hinge", settings.LossSettings)

PENALTIES = Registry("penalty", settings.PenaltySettings)
PENALTIES.add("weight_decay", "penalties.weight_decay:WeightDecay", settings.PenaltySettings)
PENALTIES.add("sparsity", "penalties.sparsity:Sparsity", settings.SparsitySettings)
PENALTIES.add("contraction", "penalties.contraction:Contraction", settings.ContractionSettings)
PENALTIES.add("stress", "penalties.pairs:Stress", settings.StressSettings)
PENALTIES.add("relations", "penalties.pairs:Relations", settings.RelationsSettings)
PENALTIES.add("laplacian", "penalties.neighbours:Laplacian", settings.LaplacianSettings)
PENALTIES.add("neighbours", "penalties.neighbours:Neighbours", settings.NeighboursSettings)
PENALTIES.add("nca", "penalties.nca:Nca", settings.NcaSettings)

SLOTS = {registry.slot: registry for registry in (BODIES, CODES, CORRUPTIONS, LOSSES)}
"""The registries of the slots that hold one member each."""


def load_plugins(plugins: Iterable[str]) -> None:
    """Runs each module or .py file that the settings name, afresh in case it was edited."""
    for plugin in plugins:
        try:
            if plugin.endswith(".py"):
                runpy.run_path(plugin)
            elif plugin in sys.modules:
                importlib.reload(sys.modules[plugin])
            else:
                importlib.import_module(plugin)
        except (ImportError, OSError, SyntaxError) as error:
            raise InputError(f"The plugin {plugin} cannot be loaded: {error}") from None
