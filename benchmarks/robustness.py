"""How the default segmenter's masks of the FVC test prints hold up when the image changes."""

import cv2
import numpy as np
from common import arguments

import bioroi
from bioroi.datasets import folders

MARGIN = 70


def on_a_card(pixels, number):
    """The print in a box of a card. The caption is drawn here, and not by the generator that training used."""
    level = int(np.percentile(pixels, 90))
    card, ink = np.pad(pixels, MARGIN, constant_values=level), (level // 6,)
    height, width = card.shape
    cv2.putText(
        card, f"{number % 10 + 1}. R. MIDDLE FINGER", (12, 42), cv2.FONT_HERSHEY_DUPLEX, 0.85, ink, 2, cv2.LINE_AA
    )
    cv2.putText(card, "Signature of official", (20, height - 14), cv2.FONT_HERSHEY_SIMPLEX, 0.6, ink, 1, cv2.LINE_AA)
    cv2.rectangle(card, (6, 6), (width - 7, height - 42), ink, 3)
    return card


def changes(number, pixels):
    mask, doubled = bioroi.segment(pixels).mask, cv2.resize(pixels, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
    margin = np.pad(np.zeros_like(mask), MARGIN, constant_values=True)
    outer = np.pad(np.pad(np.zeros_like(mask), 8), MARGIN - 8, constant_values=True)
    on_card = bioroi.segment(on_a_card(pixels, number)).mask
    return {
        "changed when inverted": (bioroi.segment(255 - pixels).mask != mask).mean(),
        "changed when turned 90 degrees": (bioroi.segment(np.rot90(pixels)).mask != np.rot90(mask)).mean(),
        "changed when doubled, with no dpi": (bioroi.segment(doubled).mask != mask.repeat(2, 0).repeat(2, 1)).mean(),
        "of a card's margin marked": on_card[margin].mean(),
        "of it marked further than 8 pixels from the print's image": on_card[outer].sum() / margin.sum(),
    }


def main():
    samples = folders.load([arguments(__doc__).data / "fvc"], "test").masks
    rows = [changes(number, sample.capture().pixels) for number, sample in enumerate(samples)]
    for name in rows[0]:
        print(f"{100 * np.mean([row[name] for row in rows]):.2f}% {name}")


if __name__ == "__main__":
    main()
