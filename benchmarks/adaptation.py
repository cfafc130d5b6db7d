"""How far 20 corrected images of an unseen sensor cut the error on its other fingers.

The reference masks stand in for a person's corrections. The starting model is trained without that sensor, and for
fewer steps than the shipped one.
"""

import shutil
import tempfile
from pathlib import Path

from common import arguments

from bioroi.evaluation.run import evaluate
from bioroi.training.run import train

SENSOR, STEPS = "fvc2000_db3", 2500


def gather(source, pattern, target, keep=lambda path: True):
    for kind in ("images", "masks"):
        for path in filter(keep, source.glob(f"{kind}/{pattern}")):
            (target / kind / path.parent.name).mkdir(parents=True, exist_ok=True)
            shutil.copy(path, target / kind / path.parent.name)
    return [target]


def main():
    fvc = arguments(__doc__).data / "fvc"
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        others = gather(fvc / "train", "*/*.png", work / "others", lambda path: path.parent.name != SENSOR)
        corrected = gather(fvc / "train", f"{SENSOR}/10[1-5]_[1-4].png", work / "corrected")
        unseen = gather(fvc / "train", f"{SENSOR}/10[6-8]_*.png", work / "unseen")
        gather(fvc / "test", f"{SENSOR}/*.png", work / "unseen")
        train("segmenter", others, work / "before", steps=STEPS, threads=1)
        train("segmenter", corrected, work / "after", init=work / "before", threads=1)
        for run in ("before", "after"):
            mean = evaluate(work / run, unseen)["mean"]
            print(f"{run}: {100 * mean['pixel_error']:.2f}% of pixels wrong in {mean['images']} images of {SENSOR}")


if __name__ == "__main__":
    main()
