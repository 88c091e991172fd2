"""`diabolo.serving.Client` alone, with no TensorFlow. diabolo itself includes it."""

from setuptools import find_packages, setup

FOLDERS = ["schemas", "storage", "compat", "readers", "serving"]

setup(
    name="diabolo-client",
    version="0.5.0",
    description="Asks a diabolo model on a server for codes, hashes and anomaly scores.",
    python_requires=">=3.10",
    package_dir={f"diabolo.{folder}": f"../{folder}" for folder in FOLDERS},
    packages=[
        f"diabolo.{package}"
        for package in find_packages("..", include=[f"{folder}*" for folder in FOLDERS])
    ],
    install_requires=[
        "chardet>=7.8",
        "google-crc32c",
        "grpcio",
        "numpy",
        "orjson",
        "pandas",
        "pillow",
        "prometheus-client",
        "protobuf",
        "pyarrow",
        "pyarrow-hotfix",
        "pydantic>=2.12",
        "python-calamine",
    ],
)
