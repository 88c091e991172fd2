"""Writes `references.json`: what the publishers' own libraries make of a few pictures and texts.

Run it in an environment that has torch, timm, transformers, sentence-transformers and scikit-learn.
"""
# pyright: reportMissingImports=false

import json
from pathlib import Path

import timm
import torch
from PIL import Image
from sentence_transformers import SentenceTransformer
from sklearn.datasets import load_sample_image
from transformers import AutoImageProcessor, AutoModel

TEXTS = [
    "The cat sat on the mat.",
    "Héllo, WÖRLD! It's $3.50\tat 北京's café… 한국어 x\x00y 😀 unaffably " + "z" * 101,
    "Oil prices rose again on Tuesday, traders said. " * 40,
]
PICTURE = Image.fromarray(load_sample_image("flower.jpg"))


def by_timm(name):
    model = timm.create_model(f"hf_hub:{name}", pretrained=True, num_classes=0).eval()
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    return model(prepare(PICTURE)[None])


def by_transformers(name):
    inputs = AutoImageProcessor.from_pretrained(name)(PICTURE, return_tensors="pt")
    return AutoModel.from_pretrained(name)(**inputs).last_hidden_state[:, 0]


sentences = SentenceTransformer(MINI_LM := "sentence-transformers/all-MiniLM-L6-v2")
with torch.no_grad():
    embeddings = {
        "timm/resnet18.a1_in1k": by_timm("timm/resnet18.a1_in1k"),
        "facebook/dinov2-small": by_transformers("facebook/dinov2-small"),
        MINI_LM: torch.tensor(sentences.encode(TEXTS)),
    }
references = {
    "texts": TEXTS,
    "tokens": sentences.tokenizer(TEXTS[:2])["input_ids"],
    "embeddings": {
        name: (1000 * torch.nn.functional.normalize(rows)).round().int().tolist()
        for name, rows in embeddings.items()
    },
}
Path(__file__).with_name("references.json").write_text(json.dumps(references) + "\n")
