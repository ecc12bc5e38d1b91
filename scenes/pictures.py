"""Saving pictures."""

import io
from pathlib import Path
from typing import Any

from PIL import Image

from shoal.kernels.files import replacing


def save_picture(picture: Image.Image, file: Path, **options: Any) -> None:
    """Save in the format that the file's extension names. If that fails, the old file stays as it was."""
    encoded = io.BytesIO()  # given a file, Pillow does not notice a JPEG that a full disk cuts short
    picture.save(encoded, Image.registered_extensions()[file.suffix.lower()], **options)
    with replacing(file) as stream:
        stream.write(encoded.getbuffer())
