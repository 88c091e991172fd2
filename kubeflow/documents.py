"""YAML documents, and writing them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from ..schemas.errors import InputError

Document = dict[str, Any]


def non_empty(**values: Any) -> Document:
    """The keyword arguments as a dict, without those that are empty, zero or None."""
    return {key: value for key, value in values.items() if value}


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_str(self, data: str) -> yaml.ScalarNode:
        # Go's YAML takes more for numbers and truth values than PyYAML does, such as 1e3 and y.
        bare = len(data) > 1 and data[0].isalpha()
        style = "|" if "\n" in data else None if bare else "'"
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_str)


def write_documents(documents: Sequence[Document], file: Path) -> None:
    """Writes one YAML file that Python and Go read alike."""
    text = yaml.dump_all(documents, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1000)
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {file}: {error.strerror}. Choose another -o.") from None
