"""Files of each format, made without the readers' help."""

import io
import struct

import nistitl
from PIL import Image

NAME = "Zebedee Quillfeather"


def saved(image, format, **options):
    buffer = io.BytesIO()
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(buffer, format, **options)
    return buffer.getvalue()


def ansi_nist(*images):
    """Each image is (record type, fields, data). A Type-4 record has no fields, and its header is in its data."""
    message = nistitl.Message()
    message.TOT = "TEST"
    described = nistitl.AsciiRecord(2)
    described += nistitl.Field(2, 18, NAME)
    message += described
    for number, (kind, fields, data) in enumerate(images, 1):
        record = nistitl.BinaryRecord(kind) if kind == 4 else nistitl.AsciiRecord(kind)
        record.IDC = number
        for tag, value in fields.items():
            record += nistitl.Field(kind, tag, str(value))
        if kind == 4:
            record.value = data
        else:
            record += nistitl.BinaryField(kind, 999, data)
        message += record
    return message.NIST


def tagged(kind, pixels, data, compression, **more):
    fields = {6: pixels.shape[1], 7: pixels.shape[0], 8: 1, 9: 500, 10: 500, 11: compression, 12: 8}
    return kind, fields | {int(tag[1:]): value for tag, value in more.items()}, data


def type_4(pixels, data, position, compression):
    return (
        4,
        {},
        struct.pack(">BB5sBHHB", 0, position, b"\xff" * 5, 0, pixels.shape[1], pixels.shape[0], compression) + data,
    )


def iso_2011(name, header, body):
    part = bytes(14) + b"\x01" + bytes(5) + body
    return name + struct.pack(">IH", 18 + len(header) + len(part), 1) + header + struct.pack(">I", len(part) + 4) + part


def iso_records(pixels):
    """Each kind of record, by name."""
    (height, width), raw, png = pixels.shape, pixels.tobytes(), saved(pixels, "PNG")
    finger = struct.pack(">IB4xHHx", 14 + len(raw), 7, width, height) + raw
    iris = struct.pack(">BH7xI", 2, 1, len(png)) + png
    return {
        "FIR010": b"FIR\x00010\x00"
        + (32 + len(finger)).to_bytes(6)
        + struct.pack(">5xB4xHHBB2x", 1, 500, 500, 8, 0)
        + finger,
        "FIR020": iso_2011(
            b"FIR\x00020\x00",
            b"\x00\x01",
            struct.pack(">BxB4xHHBBxHHI", 7, 2, 197, 197, 8, 6, width, height, len(png)) + png,
        ),
        "IIR010": b"IIR\x00010\x00" + struct.pack(">I2xB6xHHHB17x", 45 + len(iris), 1, 14, width, height, 8) + iris,
        "IIR020": iso_2011(
            b"IIR\x00020\x00", b"\x00\x01", struct.pack(">2xBxBxHHB18xI", 2, 2, width, height, 8, len(raw)) + raw
        ),
        "FAC010": b"FAC\x00010\x00"
        + struct.pack(">IHIH14x2xHH6x", 46 + len(png), 1, 32 + len(png), 0, width, height)
        + png,
        "FAC030": iso_2011(
            b"FAC\x00030\x00", bytes(3), struct.pack(">H15x8x2xHH5xI", 1, width, height, len(png)) + png
        ),
    }
