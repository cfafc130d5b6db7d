"""Files to captures, and crops to files."""

from bioroi.formats.raw import Raw
from bioroi.formats.reader import IMAGE_SUFFIXES, ImageLike, as_capture, declare, each_capture, read

__all__ = ["IMAGE_SUFFIXES", "ImageLike", "Raw", "as_capture", "declare", "each_capture", "read"]
