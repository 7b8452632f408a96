import io
import math
import struct

import pysilk
from PIL import Image

MP4 = b"\0\0\0\x18ftypmp42\0\0\0\0mp42isom" + bytes(100)


def picture(format="JPEG"):
    saved = io.BytesIO()
    Image.new("RGB", (32, 24), "teal").save(saved, format)
    return saved.getvalue()


def silk_tone(tencent=True):
    """One second at 440 Hz."""
    samples = [int(8_000 * math.sin(2 * math.pi * 440 * at / 24_000)) for at in range(24_000)]
    silk = io.BytesIO()
    pcm = io.BytesIO(struct.pack(f"<{len(samples)}h", *samples))
    pysilk.encode(pcm, silk, 24_000, 24_000, tencent=tencent)
    return silk.getvalue()
