"""The program that runs the WSQ codec for `wavelet`. It is started by its path, and imports nothing of bioroi."""

import faulthandler
import importlib
import struct
import sys

REQUEST = struct.Struct("<IIII")
"""The length of the data that follows, the seconds allowed, and its height and width (0 and 0 to decode it)."""
REPLY = struct.Struct("<I")


def serve(library_folder: str) -> None:
    sys.path[0] = library_folder
    codec = importlib.import_module("_wsq")
    while header := sys.stdin.buffer.read(REQUEST.size):
        length, seconds, height, width = REQUEST.unpack(header)
        data = sys.stdin.buffer.read(length)
        faulthandler.dump_traceback_later(seconds, exit=True)
        reply = codec.compress(data, height, width, 0.75) if height else codec.decompress(data)[0]
        faulthandler.cancel_dump_traceback_later()
        sys.stdout.buffer.write(REPLY.pack(len(reply)) + reply)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    serve(sys.argv[1])
