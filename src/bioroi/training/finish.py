"""Turn trained networks into a model's folder: export, calibrate, measure and plot."""

import hashlib
import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from bioroi.datasets.folders import Labelled
from bioroi.evaluation import calibration
from bioroi.evaluation.run import measure
from bioroi.inference.detector import Detector
from bioroi.inference.model import FORMAT, SEGMENTER, Model
from bioroi.inference.segmenter import Segmenter
from bioroi.training import export
from bioroi.training.job import Job, Recipe
from bioroi.training.loop import History

MOST_NON_PRINTS = 80
"""Held-aside photos that a segmenter is checked on. A DRUnet takes a second for each."""


def finish(architecture: str, recipe: Recipe, job: Job, histories: dict[str, History], folder: Path) -> dict[str, Any]:
    """The files are made aside and moved in with config.json last, so that a kill leaves no model that is half new."""
    with tempfile.TemporaryDirectory(dir=folder, prefix=".finishing") as name:
        staging = Path(name)
        config = {"format": FORMAT, "kind": recipe.kind, "architecture": architecture, **recipe.export(staging)}
        config["settings"] = job.network_settings
        config["calibration"] = job.init.config["calibration"] if job.init else calibration.UNCALIBRATED[recipe.kind]
        model, held = saved(config, staging), job.validation
        if recipe.kind == SEGMENTER:
            held = Labelled(held.masks, held.boxes[:: 1 + len(held.boxes) // MOST_NON_PRINTS])
        if can_measure := bool(held.masks or (held.boxes and recipe.kind != SEGMENTER)):
            model = saved(config | {"calibration": calibrated(model, job)}, staging)
        metrics = {
            "format": FORMAT,
            "seed": job.seed,
            "settings": job.settings,
            "init": job.init and job.init.identity,
            "training_images": {"with_masks": len(job.training.masks), "with_boxes": len(job.training.boxes)},
            "parameters": sum(weight.numel() for weight in recipe.networks.parameters()),
            "networks": {
                name: {"steps": len(h.losses), "minutes": round(h.seconds / 60, 1)} for name, h in histories.items()
            },
            "validation": measure(model, held) if can_measure else None,
            "before": measure(job.init, held) if can_measure and job.init else None,
        }
        (staging / "metrics.json").write_text(json.dumps(metrics, indent=1), "utf-8")
        export.save_weights(recipe.networks, staging)
        plot_losses(histories, staging / "loss.png")
        (folder / "config.json").unlink(missing_ok=True)
        for path in sorted(staging.iterdir(), key=lambda path: path.name == "config.json"):
            path.replace(folder / path.name)
    return metrics


def saved(config: dict[str, Any], folder: Path) -> Model:
    digest = hashlib.sha256(json.dumps(config).encode())
    for path in sorted(folder.glob("*.onnx")):
        digest.update(path.read_bytes())
    config = config | {"hash": digest.hexdigest()[:10]}
    (folder / "config.json").write_text(json.dumps(config, indent=1), "utf-8")
    return Model(folder, config)


def calibrated(model: Model, job: Job) -> dict[str, Any]:
    if model.kind == SEGMENTER:
        return calibration.expected_error(Segmenter(model), job.validation.masks)
    return calibration.scores(Detector(model), job.validation.as_boxes())


def plot_losses(histories: dict[str, History], path: Path) -> None:
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for name, history in histories.items():
        window = max(len(history.losses) // 100, 1)
        smooth = np.convolve(history.losses, np.ones(window) / window, "valid")
        axes.plot(np.arange(len(smooth)) + window, smooth, label=name)
    axes.set(xlabel="step", ylabel="training loss", yscale="log")
    axes.legend()
    figure.savefig(path, dpi=100)
