"""The shape of a right hand on a platen, in inches, from index to little finger.

The figures are medians and spreads of the boxes in NIST's public-domain SlapSeg III validation set.
"""

import numpy as np

STEPS = np.array([[0.70, -0.52], [0.69, 0.28], [0.73, 0.85]])
"""From each fingertip's centre to the next one's: to the right, and down."""
STEP_SPREADS = np.array([[0.20, 0.13], [0.20, 0.09], [0.26, 0.16]])
FINGER_SIZES = np.array([[0.57, 0.87], [0.57, 0.88], [0.54, 0.90], [0.51, 0.78]])
THUMB_SIZE = np.array([0.72, 1.06])
