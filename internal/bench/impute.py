"""Counts the errors of harmonium impute, the column mode and KNNImputer on hidden cells of a run's test rows.

    python internal/bench/impute.py ./harmonium runs/train-1 --rows 1000

The run must be of binary data. All three know its training rows.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from sklearn.impute import KNNImputer

HIDDEN_SHARE = 0.2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("binary")
    parser.add_argument("run")
    parser.add_argument("--rows", type=int, default=1000, help="test rows, chosen at random")
    args = parser.parse_args()
    random = np.random.default_rng(1)

    with tempfile.TemporaryDirectory() as folder:
        given, filled = Path(folder, "given.npy"), Path(folder, "filled.npy")

        def impute(*flags: str) -> np.ndarray:
            subprocess.run([args.binary, "impute", args.run, *flags, f"--out={filled}"], check=True, capture_output=True)
            return np.load(filled)

        train, test = impute("--split=train"), random.permutation(impute("--split=test"))[: args.rows]
        hidden = random.random(test.shape) < HIDDEN_SHARE
        np.save(given, np.where(hidden, np.nan, test))
        guesses = {
            "harmonium": impute(f"--data={given}"),
            "column mode": np.broadcast_to(train.mean(0), test.shape),
            "KNNImputer": KNNImputer().fit(train).transform(np.load(given)),
        }
    for name, guess in guesses.items():
        print(f"{name}: {100 * ((guess > 0.5) != test)[hidden].mean():.3f}% of {hidden.sum()} cells are wrong")


if __name__ == "__main__":
    main()
