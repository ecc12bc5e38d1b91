"""What the entities of a swarm look like."""

import math
from collections.abc import Iterable
from os import PathLike
from typing import TYPE_CHECKING, TypeAlias

from PIL import Image

from shoal.motions.values import checks

if TYPE_CHECKING:
    from arcade import Texture

Picture: TypeAlias = "Texture | Image.Image | str | PathLike[str]"

# arcade flips and turns a texture by reordering its corners, and leaves its image as it was.
_TRANSPOSES = {
    (1, 0, 3, 2): Image.Transpose.FLIP_LEFT_RIGHT,
    (2, 3, 0, 1): Image.Transpose.FLIP_TOP_BOTTOM,
    (1, 3, 0, 2): Image.Transpose.ROTATE_90,
    (3, 2, 1, 0): Image.Transpose.ROTATE_180,
    (2, 0, 3, 1): Image.Transpose.ROTATE_270,
    (0, 2, 1, 3): Image.Transpose.TRANSPOSE,
    (3, 1, 2, 0): Image.Transpose.TRANSVERSE,
}


def _image(picture: Picture) -> Image.Image:
    import arcade

    if isinstance(picture, str | PathLike):
        picture = arcade.load_image(str(picture))
    if isinstance(picture, arcade.Texture):
        transpose = _TRANSPOSES.get(picture._vertex_order)
        picture = picture.image if transpose is None else picture.image.transpose(transpose)
    if not isinstance(picture, Image.Image):
        raise TypeError(f"frames must be arcade textures, PIL images or file names, not {picture!r}")
    return picture.convert("RGBA")


class Look:
    """A picture or a looping animation.

    Args:
        frames: An `arcade.Texture`, a PIL image or a file name, or a list of them.
        scale: World units per pixel, for an entity whose own scale is 1.
        fps: Frames played per second.
        stride: The distance in which an entity of scale 1 plays all the frames once, so that legs and
            tails keep pace with it. It adds to `fps`.
        layer: Higher layers are drawn over lower ones.
        anchor: The point of a frame that is at the entity's position, and about which it turns, scales and flips.
            (0, 0) is the bottom left corner and (1, 1) the top right.

    Raises:
        ValueError: There are no frames, or a number is out of range.
        TypeError: A frame is not a picture.
    """

    def __init__(
        self,
        frames: "Picture | Iterable[Picture]",
        *,
        scale: float = 1.0,
        fps: float = 0.0,
        stride: float = math.inf,
        layer: int = 0,
        anchor: tuple[float, float] = (0.5, 0.5),
    ) -> None:
        several = isinstance(frames, Iterable) and not isinstance(frames, str)
        self.frames = [_image(frame) for frame in (frames if several else [frames])]  # type: ignore
        if not self.frames:
            raise ValueError("frames is empty; a look needs at least one picture")
        if not 0 < scale < math.inf:
            raise ValueError(f"scale must be finite and above 0, not {scale}")
        if not 0 <= fps < math.inf:
            raise ValueError(f"fps must be finite and 0 or more, not {fps}")
        if not stride > 0:
            raise ValueError(f"stride must be above 0, not {stride}")
        self.scale, self.fps, self.stride, self.layer = scale, fps, stride, layer
        x, y = checks.point("anchor", anchor)
        self.anchor = checks.scalar("anchor's x", x), checks.scalar("anchor's y", y)

    def __repr__(self) -> str:
        return (
            f"Look(<{len(self.frames)} frames>, scale={self.scale}, fps={self.fps}, "
            f"stride={self.stride}, layer={self.layer}, anchor={self.anchor})"
        )
