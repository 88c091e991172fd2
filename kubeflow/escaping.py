"""Checks and escapes users' text, so that Kubeflow, Argo and Kubernetes pass it on unchanged.

The first two fill in `{{...}}`, and the last `$(NAME)` and `$$`, in any argument of a container.
"""

import re

from ..schemas.errors import InputError

TEMPLATE = re.compile(r"\{(?=\{)|\$(?=[($])")


def escaped_json(text: str) -> str:
    """JSON of the same value, with no template in it. One can begin only inside a string."""
    return TEMPLATE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def checked_literal(text: str) -> str:
    """Refuses a template in text that has no escapes, such as a path."""
    if found := TEMPLATE.search(text):
        raise InputError(
            f"{text!r} holds {text[found.start() :][:2]!r}, which the cluster would read as a "
            "template. Choose a name without it."
        )
    return text


def checked_object_name(name: str, what: str) -> str:
    """Refuses a name that Kubernetes would not take for every kind of object."""
    if not re.fullmatch("[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?", name):
        raise InputError(
            f"{name!r} cannot name {what}. Use up to 63 lower-case letters, digits and '-'."
        )
    return name


def checked_image(image: str) -> str:
    """Refuses what cannot be a container image's name."""
    if not re.fullmatch(r"[A-Za-z0-9][\w.:/@-]*", image, re.ASCII):
        raise InputError(
            f"{image!r} names no image. Give one such as registry.example.com/diabolo:1.0."
        )
    return image
