"""The papers' networks beside the default models: arrays in to results out, on one core and one thread, in turns."""

from pathlib import Path

from common import arguments, side_by_side, timed, use_one_core
from inputs import webcam_frames

import bioroi
from bioroi.inference.model import SEGMENTER, Model


def timer(model, prints, palms):
    if model.kind == SEGMENTER:
        call, images = bioroi.Segmenter(model).segment, prints
    else:
        call, images = bioroi.Detector(model).detect, palms
    return lambda: timed(call, *images) / len(images)


def main():
    given = arguments(__doc__, "runs")
    use_one_core()
    prints = [bioroi.read(path)[0].pixels for path in sorted(given.data.glob("fvc/test/images/*/109_1.png"))]
    palms = webcam_frames(given.data, "palm_coep", 12)
    runs = sorted(Path(given.runs).glob("*/config.json")) if given.runs else []
    models = [Model.find(name) for name in ("segmenter", "detector", "drunet", *(path.parent for path in runs))]
    side_by_side({model.identity: timer(model, prints, palms) for model in models})


if __name__ == "__main__":
    main()
