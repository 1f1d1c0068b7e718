"""Compares harmonium's tuner with Optuna's TPE, which drives the same trainer over the same space.

    python internal/bench/tpe.py ./harmonium --methods pso,cmaes -- --data rows.csv --epochs 20 --k 3

The flags after -- go to every run, and must include --epochs and --k: the length of one of TPE's
trials, and of the tuner's longest candidates. Each search's winner is trained again from seeds that
no search has seen. The table gives the median, over the searches, of that validation NLL.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import optuna

Params = dict[str, float]
FRESH_SEEDS = (1001, 1002)


@dataclass
class Search:
    """What one search chose, the score that it claimed, and the updates that it spent."""

    params: Params
    claimed: float
    updates: int


@dataclass
class Harmonium:
    binary: str
    flags: list[str]

    def run(self, command: str, **flags: object) -> tuple[dict[str, Any], dict[str, Any]]:
        """Returns a run's result and its resolved settings."""
        with tempfile.TemporaryDirectory() as out:
            given = [f"--{name.replace('_', '-')}={value}" for name, value in flags.items()]
            line = [self.binary, command, "--json", "--threads=1", f"--out={out}", *self.flags, *given]
            result = json.loads(subprocess.run(line, check=True, capture_output=True).stdout)
            return result, tomllib.loads(Path(out, "config.toml").read_text())

    def tune(self, method: str, seed: int) -> tuple[Search, dict[str, Any]]:
        epochs = self.flags[self.flags.index("--epochs") + 1]
        result, settings = self.run("tune", method=method, seed=seed, search_epochs=epochs, eval_steps=1)
        return Search(result["best"]["params"], result["best"]["score"], result["updates"]), settings

    def tpe(self, settings: dict[str, Any], trials: int, seed: int) -> Search:
        """Searches the ranges of a run of tune, and scores trials as that does."""
        updates = 0

        def objective(trial: optuna.Trial) -> float:
            nonlocal updates
            params = dict(suggest(trial, text, settings["model"]) for text in settings["range"])
            trial.set_user_attr("params", params)
            scoring = {"eval_chains": settings["ais-chains"], "eval_steps": settings["ais-steps"]}
            result, _ = self.run("train", seed=1_000_000 * seed + trial.number, **scoring, **params)
            updates += result["training"]["updates"]
            return result["eval"]["nll"]

        study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
        study.optimize(objective, n_trials=trials, catch=subprocess.CalledProcessError)
        return Search(study.best_trial.user_attrs["params"], study.best_value, updates)

    def retrained(self, search: Search) -> float:
        runs = (self.run("train", seed=seed, eval_steps=4000, **search.params) for seed in FRESH_SEEDS)
        return statistics.mean(result["eval"]["nll"] for result, _ in runs)


def suggest(trial: optuna.Trial, text: str, model: str) -> tuple[str, float]:
    """Draws from a range NAME=LOW:HIGH, on the scale that harmonium gives it."""
    name, bounds = text.split("=")
    low, high = map(float, bounds.split(":"))
    if name == "hidden":
        return name, trial.suggest_int(name, int(low), int(high))
    if name == "beta" and model == "irbm":
        return name, 1 + trial.suggest_float(name, low - 1, high - 1, log=True)
    return name, trial.suggest_float(name, low, high, log=name != "beta")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("binary")
    parser.add_argument("flags", nargs="+", help="for harmonium, with --model, --valid, --epochs and --k")
    parser.add_argument("--methods", default="pso")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--trials", type=int, default=50, help="of TPE; 0 leaves it out")
    parser.add_argument("--jobs", type=int, default=2)
    args = parser.parse_intermixed_args()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    harmonium, seeds = Harmonium(args.binary, args.flags), range(1, args.seeds + 1)

    print("| Search | Updates | Its own best score | Winner, trained again | Each seed |\n|---|--:|--:|--:|---|")
    with ThreadPoolExecutor(args.jobs) as pool:

        def report(name: str, searches: list[Search]) -> None:
            scores = list(pool.map(harmonium.retrained, searches))
            updates, claimed = max(s.updates for s in searches), statistics.median(s.claimed for s in searches)
            each = " ".join(f"{score:.3f}" for score in scores)
            print(f"| {name} | {updates:,} | {claimed:.3f} | {statistics.median(scores):.3f} | {each} |", flush=True)

        for method in args.methods.split(","):
            searches, settings = zip(*pool.map(lambda seed: harmonium.tune(method, seed), seeds))
            report(method, list(searches))
        if args.trials:
            report("Optuna's TPE", list(pool.map(lambda seed: harmonium.tpe(settings[0], args.trials, seed), seeds)))


if __name__ == "__main__":
    main()
