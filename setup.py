"""Installs the folders at the repository's root as `diabolo.models`, `diabolo.pipeline`, ..."""

import platform
import sys

from setuptools import find_namespace_packages, setup
from setuptools.command.dist_info import dist_info

FOLDERS = [
    "schemas",
    "storage",
    "compat",
    "readers",
    "models",
    "serving",
    "components",
    "pipeline",
    "kubeflow",
    "cli",
]

# TFX 1.21 needs glibc 2.39, so older systems run TFX 1.16, which needs Python 3.10.
OLD = "python_version < '3.11'"
NEW = "python_version >= '3.11'"

SUPPORTED = """
diabolo needs TFX, which does not run on {}. Use one of these:
  Python 3.11 to 3.13, on x86-64 Linux with glibc 2.39 or later (Ubuntu 24.04, Debian 13)
    or on macOS on Arm
  Python 3.10, on any x86-64 Linux with glibc (Ubuntu 22.04, Debian 12). On Windows, use WSL.
`make install` picks the Python for you. The client alone, in client/, runs anywhere.
"""


def is_supported(python: "tuple[int, ...]", system: str, machine: str, glibc: str) -> bool:
    linux = (system, machine) == ("Linux", "x86_64") and glibc != ""
    if python == (3, 10):
        return linux
    recent_linux = linux and [int(part) for part in glibc.split(".")] >= [2, 39]
    return (3, 11) <= python <= (3, 13) and (
        recent_linux or (system, machine) == ("Darwin", "arm64")
    )


class CheckedInfo(dist_info):
    """An installer asks for this first. Else it would fail later, on a dependency of TFX's."""

    def run(self) -> None:
        library, version = platform.libc_ver()
        glibc = version if library == "glibc" else ""
        if not is_supported(sys.version_info[:2], platform.system(), platform.machine(), glibc):
            here = f"Python {platform.python_version()} on {platform.platform()}"
            sys.exit(SUPPORTED.format(here))
        super().run()


setup(
    name="diabolo",
    version="0.5.0",
    description="From your files to a served autoencoder, checked against PCA, in one command.",
    python_requires=">=3.10,<3.14",
    package_dir={f"diabolo.{folder}": folder for folder in FOLDERS},
    packages=[
        f"diabolo.{package}"
        for package in find_namespace_packages(
            include=[*FOLDERS, *(f"{folder}.*" for folder in FOLDERS)], exclude=["*.__pycache__"]
        )
    ],
    cmdclass={"dist_info": CheckedInfo},
    package_data={"": ["*.html", "*.css", "*.yaml"]},
    entry_points={"console_scripts": ["diabolo = diabolo.cli.main:main"]},
    install_requires=[
        f"tfx~=1.16.0; {OLD}",
        f"apache-beam[gcp]==2.63.0; {OLD}",
        f"setuptools<80; {OLD}",
        f"pip; {OLD}",
        f"tfx~=1.21.0; {NEW}",
        "apache-beam>=2.63,<2.80",
        "ml-metadata",
        "tensorflow",
        "tensorflow-data-validation",
        "tensorflow-serving-api",
        "tensorflow-transform",
        "tfx-bsl",
        "keras>=3.12,<3.13",
        "keras-hub>=0.25,<0.26",
        "keras-tuner",
        "adbc-driver-manager",
        "adbc-driver-postgresql",
        "adbc-driver-sqlite",
        "aiohttp",
        "chardet>=7.8",
        "faiss-cpu",
        "filelock",
        "gcsfs",
        "google-crc32c",
        "grpcio",
        "grpcio-health-checking",
        "grpcio-reflection",
        "httpx2<2.15",  # In 2.19 a very long HF_HUB_ETAG_TIMEOUT overflows, and no download works.
        "huggingface-hub",
        "jinja2",
        "liac-arff",
        "numpy",
        "orjson",
        "pandas",
        "pillow",
        "plotly",
        "prometheus-client",
        "protobuf",
        "pyarrow",
        "pyarrow-hotfix",
        "pydantic>=2.12",
        "pydantic-core",
        "python-calamine",
        "pyyaml",
        "rich",
        "s3fs",
        "safetensors",
        "scikit-learn",
        "scipy",
        "sentencepiece",  # KerasHub imports it, and does not ask for it.
        "threadpoolctl",
        "typer",
        "universal-pathlib>=0.3",
        "uvloop",
    ],
    extras_require={
        "gpu": ["tensorflow[and-cuda]; sys_platform == 'linux'"],
        "kubeflow": ["kfp>=2.5", "kfp-pipeline-spec"],
        "dev": [
            "docstring-parser",
            "hypothesis",
            "jax",
            "markdown-it-py",
            "openpyxl",
            "playwright",
            "pygal",
            "pyright[nodejs]",
            "pytest",
            "pytest-xdist",
            "ruff",
        ],
    },
)
