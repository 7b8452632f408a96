"""The screen as a model sees it. Every position that a tool takes or gives is in this picture."""

import io

import xa11y

from vagus import VagusError

# The brain shrinks any picture to this for a model.
SEEN_SIDE = 1_024
# A person gets more.
KEPT_SIDE = 2_560


class Picture:
    """Nothing is kept between calls, so a position holds after a restart too."""

    def __init__(self) -> None:
        self._shot = shot = xa11y.screenshot()
        self._scale = min(SEEN_SIDE / max(shot.width, shot.height), 1)
        self.width, self.height = round(shot.width * self._scale), round(shot.height * self._scale)

    def png(self) -> bytes:
        from PIL import Image

        shot, png = self._shot, io.BytesIO()
        image = Image.frombytes("RGBA", (shot.width, shot.height), shot.pixels).convert("RGB")
        image.thumbnail((KEPT_SIDE, KEPT_SIDE))
        image.save(png, "PNG", compress_level=3)
        return png.getvalue()

    def on_desktop(self, x: float | None, y: float | None) -> tuple[int, int]:
        """The middle of what that pixel covers."""
        if x is None or y is None or not (0 <= x < self.width and 0 <= y < self.height):
            raise VagusError(
                f"Give a position in the screenshot: x from 0 to {self.width - 1}, "
                f"y from 0 to {self.height - 1}."
            )
        shot = self._shot
        across, down = (int(x) + 0.5) / self.width, (int(y) + 0.5) / self.height
        return shot.image_to_desktop(int(across * shot.width), int(down * shot.height))

    def position_of(self, bounds: xa11y.Rect) -> tuple[int, int] | None:
        """Of the middle of its visible part; None if it is on no screen that was captured."""
        parts = self._shot.desktop_rect_to_image(bounds.x, bounds.y, bounds.width, bounds.height)
        for part in parts:
            x, y = part.x + part.width / 2, part.y + part.height / 2
            return int(x * self._scale), int(y * self._scale)
        return None
