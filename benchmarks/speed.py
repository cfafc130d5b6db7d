"""Arrays in to results out, on one core and one thread, in turns with the peers."""

import tempfile
from pathlib import Path

import numpy as np
from common import arguments, peer, side_by_side, timed, use_one_core
from inputs import is_four_finger_slap, webcam_frames

import bioroi


def ours(call, images):
    return lambda: timed(call, *images * 3) / (3 * len(images))


def theirs(seconds, method, images, folder):
    np.savez(path := Path(folder, f"{method}.npz"), *images)
    return lambda: seconds(method=method, arrays=path) / len(images)


def main():
    given = arguments(__doc__)
    use_one_core()

    def load(pattern):
        return [bioroi.read(path)[0].pixels for path in sorted(given.data.glob(pattern))]

    prints = load("fvc/test/images/*/*_[12].png")
    palms, faces, eyes = (
        webcam_frames(given.data, source, 30) for source in ("palm_coep", "face_london", "iris_rendered")
    )
    slaps = [image for image in load("traits/slap_livescan/images/*") if is_four_finger_slap(image)]
    with tempfile.TemporaryDirectory() as folder:
        with peer("pyfing", given.peers) as seconds:
            methods = {f"pyfing {method}": theirs(seconds, method, prints, folder) for method in ("SUFS", "GMFS")}
            side_by_side({"bioroi.segment": ours(bioroi.segment, prints), **methods})
        with peer("mediapipe", given.peers) as seconds:
            side_by_side(
                {
                    "MediaPipe Hands (lite), a palm at 640x480": theirs(seconds, "hands", palms, folder),
                    "bioroi.detect, the same": ours(bioroi.detect, palms),
                    "bioroi.extract, the same": ours(bioroi.extract, palms),
                    "bioroi.extract, a portrait at 640x480": ours(bioroi.extract, faces),
                    "bioroi.extract, an eye at 640x480": ours(bioroi.extract, eyes),
                    "bioroi.extract, a single print": ours(bioroi.extract, prints),
                    "bioroi.extract, a slap at 1600x1500": ours(bioroi.extract, slaps),
                }
            )


if __name__ == "__main__":
    main()
