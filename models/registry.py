"""Names for a slot's members, to which users' own modules can add."""

import importlib
import runpy
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Generic, TypeVar

from ..schemas.errors import InputError

Member = TypeVar("Member")


class Registry(Mapping[str, type[Member]], Generic[Member]):
    """A member given as `.module:Class` is imported on first use."""

    def __init__(self, slot: str, members: dict[str, type[Member] | str]) -> None:
        self._slot, self._members = slot, members

    def register(self, name: str) -> Callable[[type[Member]], type[Member]]:
        """A class decorator, after which the config can name the class."""

        def add(member: type[Member]) -> type[Member]:
            self._members[name] = member
            return member

        return add

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)

    def __contains__(self, name: object) -> bool:
        return name in self._members

    def __delitem__(self, name: str) -> None:
        del self._members[name]

    def __getitem__(self, name: str) -> type[Member]:
        if member := self._members.get(name):
            if not isinstance(member, str):
                return member
            module, attribute = member.split(":")
            return getattr(importlib.import_module(module, __package__), attribute)
        raise InputError(
            f"There is no {self._slot} {name!r}. Choose from {', '.join(self)}, or name the "
            "module that registers it in `plugins`."
        )


def load_plugins(plugins: Iterable[str]) -> None:
    """Runs each module or .py file that the config names, afresh in case it was edited."""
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
