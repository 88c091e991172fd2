"""Finds a backbone's files, on Hugging Face or in a folder. Loads no TensorFlow.

Only settings, a vocabulary and safetensors are ever read, so a repository can run no code.
"""

import hashlib
import json
from pathlib import Path
from typing import Any

from ...schemas.errors import InputError
from ...schemas.results.encoders import SUGGESTED, Backbone

CONFIG, WEIGHTS, VOCABULARY = "config.json", "model.safetensors", "vocab.txt"
PREPROCESSOR, TOKENIZER = "preprocessor_config.json", "tokenizer_config.json"
SENTENCE_CONFIG, POOLING = "sentence_bert_config.json", "1_Pooling/config.json"
FILES = (CONFIG, WEIGHTS, VOCABULARY, PREPROCESSOR, TOKENIZER, SENTENCE_CONFIG, POOLING)

FAMILIES: dict[str, Any] = {"resnet": "image", "dinov2": "image", "vit": "image", "bert": "text"}
"""The kind of feature that each reads."""
ADVICE = (
    "--backbone takes a ResNet from timm, or a DINOv2, ViT or BERT model in safetensors, such as "
    f"{' or '.join(SUGGESTED.values())}."
)


def find_backbone(name: str) -> Backbone:
    """Describes the model in the folder `name`, or else downloads the one of that name.

    Raises:
        InputError: It cannot be had, or is of a kind that cannot be loaded.
    """
    if (folder := Path(name).expanduser()).is_dir():
        folder = folder.resolve()
        name, revision = str(folder), _digest(folder)
    elif name.startswith((".", "/", "~")):
        raise InputError(f"--backbone names the folder {name}, which does not exist.")
    else:
        folder = _download(name, None)
        revision = folder.name
    config = read_settings(folder, CONFIG)
    family, size = family_of(config), config.get("hidden_size", config.get("num_features"))
    if family not in FAMILIES or not isinstance(size, int):
        found = f"is of the kind {family!r}" if family else f"has no {CONFIG} that names its kind"
        raise InputError(f"The backbone {name} {found}. {ADVICE}")
    for file in (WEIGHTS, *[VOCABULARY] * (FAMILIES[family] == "text")):
        if not (folder / file).is_file():
            raise InputError(f"The backbone {name} has no {file}. {ADVICE}")
    return Backbone(name=name, revision=revision, kind=FAMILIES[family], size=size)


def folder_of(backbone: Backbone) -> Path:
    """Where this machine has the files of that very revision, which it downloads if it must."""
    folder = Path(backbone.name)
    if not folder.is_absolute():
        return _cached(backbone) or _download(backbone.name, backbone.revision)
    if _digest(folder) != backbone.revision:
        raise InputError(f"The backbone in {folder} has changed or is gone. Give --backbone anew.")
    return folder


def check_at_hand(backbone: Backbone) -> None:
    """Raises an `InputError` unless its files are on this machine already. Downloads nothing."""
    if Path(backbone.name).is_absolute():
        folder_of(backbone)
    elif not _cached(backbone):
        raise InputError(
            f"The served version has the backbone {backbone}, which is not on this machine. "
            f"Give --backbone {backbone.name} to download it, or --fresh to do without."
        )


def read_settings(folder: Path, file: str) -> dict[str, Any]:
    """One of the model's JSON files. A file that it does not have holds nothing."""
    try:
        return dict(json.loads((folder / file).read_bytes()))
    except FileNotFoundError:
        return {}
    except (OSError, TypeError, ValueError) as error:
        raise InputError(f"Cannot read {folder / file}: {error}") from None


def family_of(config: dict[str, Any]) -> str:
    """The architecture that the model's settings name, without its size."""
    if "registered_name" in config:  # KerasHub would import whatever classes the file names.
        return "Keras preset"
    if "model_type" in config:
        named = str(config["model_type"])
        return "resnet for Transformers" if named == "resnet" else named
    named = str(config.get("architecture", ""))
    return "resnet" if named.startswith("resnet") else named and f"{named} for timm"


def _digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for file in filter(Path.is_file, (folder / name for name in FILES)):
        digest.update(hashlib.sha256(file.read_bytes()).digest())
    return digest.hexdigest()[:40]


def _cached(backbone: Backbone) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    weights = try_to_load_from_cache(backbone.name, WEIGHTS, revision=backbone.revision)
    return Path(weights).parent if isinstance(weights, str) else None


def _download(name: str, revision: str | None) -> Path:
    """Uses Hugging Face's own cache, so a model that is there needs no network."""
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    try:
        with disable_progress_bars():
            return Path(snapshot_download(name, revision=revision, allow_patterns=list(FILES)))
    except Exception as error:  # Its HTTP client's errors have no base in common with its own.
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"Cannot get the backbone {name} from Hugging Face, and no folder has that name. "
            f"Check the name and the network, or give a folder that holds the model.\n{cause}"
        ) from None
