"""Trains on scikit-learn's digits, serves the model, and asks it for codes and hashes over gRPC.

The digits are by E. Alpaydin and C. Kaynak, from the UCI Machine Learning Repository (CC BY 4.0).
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits

from diabolo.serving import Client

DIABOLO = str(Path(sys.executable).with_name("diabolo"))


def main(folder):
    digits = load_digits(as_frame=True).frame
    digits.to_csv(folder / "digits.csv", index=False)

    run = ["run", "digits.csv", "--label", "target", "--code-size", "8", "--bits", "32"]
    print("$ diabolo", *run, flush=True)
    subprocess.run([DIABOLO, *run], cwd=folder, check=True)

    serve = ["serve", "--port", "0", "--rest_api_port", "0", "--json"]
    print("\n$ diabolo", *serve, flush=True)
    with subprocess.Popen([DIABOLO, *serve], cwd=folder, stdout=subprocess.PIPE) as server:
        try:
            address = json.loads(server.stdout.readline())["grpc"]
            client = Client(address)
            rows = digits.iloc[[0, 10, 1, 11, 2, 12]]
            print(f"\nOver gRPC from {address}:\ndigit  hash      code")
            with np.printoptions(precision=2, suppress=True, sign=" ", floatmode="fixed"):
                answers = zip(rows["target"], client.hash(rows), client.encode(rows), strict=True)
                for digit, packed, code in answers:
                    print(f"{digit:>5}  {packed.tobytes().hex()}  {code}")
        finally:
            server.terminate()
    print("\nThe server has stopped.")


if __name__ == "__main__":
    folder = Path(__file__).parents[1] / "build" / "demo"
    folder.mkdir(parents=True, exist_ok=True)
    main(Path(tempfile.mkdtemp(dir=folder)))
