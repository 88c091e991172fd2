import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_image_gets_every_folder_that_is_installed():
    folders = re.search(r"(?s)FOLDERS = \[(.*?)\]", (ROOT / "setup.py").read_text())[1]
    included = (ROOT / "kubeflow" / "Dockerfile.dockerignore").read_text().splitlines()
    assert {f"!{name}" for name in re.findall(r"\w+", folders)} <= set(included)
