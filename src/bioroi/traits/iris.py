"""The limbus and the pupil, moved from the network's estimate onto the edges in the full-resolution image."""

from dataclasses import replace

import cv2
import numpy as np

from bioroi.arrays import Floats, Pixels
from bioroi.geometry import Box, Circle
from bioroi.inference import prepare
from bioroi.values import Region

PATCH, RADIUS = 112, 36
"""A circle is fitted in a patch this wide, in which its first estimate has this radius."""
ALL_AROUND = np.radians(np.arange(0, 360, 10))
SIDES = np.radians([*range(-24, 49, 4), *range(132, 205, 4)])
"""Where the lids rarely hide the limbus: a little above the horizontal, and further below it."""


def with_circles(region: Region, pupil: Circle, pixels: Pixels) -> Region:
    limbus = snapped(pixels, Circle(region.box.x, region.box.y, region.box.size / 2), SIDES, reach=0.07)
    pupil = snapped(pixels, snapped(pixels, pupil, ALL_AROUND, reach=0.22), ALL_AROUND, reach=0.07)
    room = limbus.radius - float(np.hypot(pupil.x - limbus.x, pupil.y - limbus.y))
    pupil = (
        pupil._replace(radius=min(pupil.radius, 0.95 * room)) if room > 0 else limbus._replace(radius=limbus.radius / 3)
    )
    return replace(region, box=limbus.box(), limbus=limbus, pupil=pupil)


def snapped(pixels: Pixels, circle: Circle, angles: Floats, *, reach: float) -> Circle:
    """The nearby circle across which the image brightens most going outward. Moves past `reach` radii are unlikely."""
    side = circle.radius * PATCH / RADIUS
    window = Box(circle.x, circle.y, side, side)
    patch = cv2.GaussianBlur(prepare.cut(pixels, window, PATCH, PATCH).astype(np.float32), (0, 0), 0.9)
    radii = np.arange(RADIUS - 18, RADIUS + 18.1, 0.5)
    cos, sin = np.cos(angles), np.sin(angles)
    x, y = ((PATCH / 2 - 0.5 + np.outer(unit, radii)).astype(np.float32) for unit in (cos, sin))
    slopes = np.gradient(cv2.remap(patch, x, y, cv2.INTER_LINEAR), axis=1)
    # Lamps and lashes make the steepest edges, so no ray may count for much more than a typical one.
    slopes = np.clip(slopes / (np.median(slopes[:, 24:-24].max(axis=1).clip(0)) + 0.3), -0.5, 1)
    moves = STEPS * reach * RADIUS
    offsets = moves @ np.stack([cos, sin, np.ones_like(cos)])
    columns = np.rint((offsets + 18) * 2).astype(np.intp).clip(0, len(radii) - 1)
    fit = slopes[np.arange(len(angles)), columns].mean(axis=1) - 0.1 * np.square(STEPS).sum(axis=1)
    weights = np.exp((fit - fit.max()) * 30)
    dx, dy, growth = weights @ moves / weights.sum()
    return Circle(PATCH / 2 + dx, PATCH / 2 + dy, RADIUS + float(growth)).moved(window.window(PATCH, PATCH))


STEPS = np.stack(np.meshgrid(*[np.linspace(-1, 1, 7)] * 2, np.linspace(-1.2, 1.2, 11)), axis=-1).reshape(-1, 3)
"""The moves of the centre and the radius that are tried, in units of the reach."""
