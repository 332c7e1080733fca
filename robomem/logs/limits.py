"""The limits of what is read. A damaged length field must not fill the memory."""

MAX_SIDE = 8192  # pixels of a picture
MAX_MESSAGE = 256 << 20  # bytes
MAX_CHUNK = 512 << 20  # bytes of a bag's chunk, unpacked
MAX_CALIBRATION = 1 << 20  # bytes of a camera file
FARTHEST = 1e9  # m from the origin; a larger value stands for infinity
QUATERNION_TOLERANCE = 0.02  # of its length from 1; text files round


def check_picture(width: int, height: int) -> None:
    if not (0 < width <= MAX_SIDE and 0 < height <= MAX_SIDE):
        raise ValueError(f"it is {width}x{height}, and a side may have 1 to {MAX_SIDE} pixels")


def check_bytes(kind: str, size: int, most: int) -> None:
    if not 0 <= size <= most:
        raise ValueError(f"{kind} has {size >> 20} MiB, and the limit is {most >> 20} MiB")
