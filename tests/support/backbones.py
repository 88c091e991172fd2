"""Tiny backbones with random weights, in the very files that Hugging Face would hold."""

import json
import string

import numpy as np
from safetensors.numpy import save_file

SIZE = 16
WORDS = ["red", "green", "blue", "sky", "paint", "brush", "cat", "dog", "fur", "paw", "tail"]
VOCABULARY = [
    *("[PAD]", "[UNK]", "[CLS]", "[SEP]", "un", "##aff", "##able", ",", "北", *WORDS),
    *string.ascii_lowercase,
    *(f"##{letter}" for letter in string.ascii_lowercase[:-1]),
]


def write_bert(folder, seed=0):
    config = {"model_type": "bert", "vocab_size": len(VOCABULARY), "intermediate_size": SIZE}
    tables = {"word": len(VOCABULARY), "position": 32, "token_type": 2}
    shapes = {f"embeddings.{name}_embeddings.weight": (rows, SIZE) for name, rows in tables.items()}
    block = "encoder.layer.0."
    dense = [f"attention.self.{name}" for name in ("query", "key", "value")]
    dense += ["attention.output.dense", "intermediate.dense", "output.dense"]
    norms = ["embeddings", f"{block}attention.output", f"{block}output"]
    shapes |= _layers([block + name for name in dense], [f"{name}.LayerNorm" for name in norms])
    _write(folder, config | {"max_position_embeddings": 32}, shapes, seed)
    (folder / "vocab.txt").write_text("\n".join(VOCABULARY) + "\n", "utf-8")
    return folder


def write_dinov2(folder, seed=0):
    """It takes 32 x 32 pixels, in patches of 8 x 8."""
    config = {"model_type": "dinov2", "image_size": 32, "patch_size": 8, "mlp_ratio": 1}
    config |= {"layerscale_value": 1, "use_swiglu_ffn": False}
    config |= {"hidden_dropout_prob": 0, "drop_path_rate": 0}
    block = "encoder.layer.0."
    shapes = {
        "embeddings.cls_token": (1, 1, SIZE),
        "embeddings.mask_token": (1, SIZE),
        "embeddings.position_embeddings": (1, 17, SIZE),
        "embeddings.patch_embeddings.projection.weight": (SIZE, 3, 8, 8),
        "embeddings.patch_embeddings.projection.bias": (SIZE,),
        f"{block}layer_scale1.lambda1": (SIZE,),
        f"{block}layer_scale2.lambda1": (SIZE,),
    }
    dense = [f"attention.attention.{name}" for name in ("query", "key", "value")]
    dense += ["attention.output.dense", "mlp.fc1", "mlp.fc2"]
    norms = [f"{block}norm1", f"{block}norm2", "layernorm"]
    return _write(folder, config, shapes | _layers([block + name for name in dense], norms), seed)


def _layers(dense, norms):
    weights = {f"{name}.weight": (SIZE, SIZE) for name in dense}
    weights |= {f"{name}.weight": (SIZE,) for name in norms}
    return weights | {f"{name}.bias": (SIZE,) for name in dense + norms}


def _write(folder, config, shapes, seed):
    random = np.random.default_rng(seed)

    def values(name, shape):
        if len(shape) == 1:
            return np.full(shape, 0 if name.endswith("bias") else 1, np.float32)
        return random.normal(0, np.prod(shape[1:]) ** -0.5, shape).astype(np.float32)

    folder.mkdir(exist_ok=True)
    sizes = {"hidden_size": SIZE, "num_hidden_layers": 1, "num_attention_heads": 2}
    (folder / "config.json").write_text(json.dumps(config | sizes))
    save_file({n: values(n, shape) for n, shape in shapes.items()}, folder / "model.safetensors")
    return folder
