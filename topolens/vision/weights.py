"""Find the pretrained weights: in a folder the user names, or downloaded once."""

import hashlib
import os
from pathlib import Path

from safetensors.numpy import load

from topolens.errors import UnavailableError
from topolens.types import Array

REPOSITORY = "facebook/dinov2-small"
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
FILE = "model.safetensors"
SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
ADVICE = (
    f"Save https://huggingface.co/{REPOSITORY}/resolve/{REVISION}/{FILE} in a folder and set "
    "TOPOLENS_WEIGHTS to that folder, or use the 'classic' descriptor, which needs no weights."
)


def load_weights() -> dict[str, Array]:
    """Other weights are refused, since stored descriptors must stay comparable with new ones."""
    folder = os.environ.get("TOPOLENS_WEIGHTS")
    path = Path(folder).expanduser() / FILE if folder else _download()
    if not path.is_file():
        raise UnavailableError(f"TOPOLENS_WEIGHTS names a folder without {FILE}. {ADVICE}")
    data = path.read_bytes()
    if hashlib.sha256(data).hexdigest() != SHA256:
        raise UnavailableError(f"{FILE} is damaged or belongs to another network. {ADVICE}")
    return dict(load(data))


def _download() -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(REPOSITORY, FILE, revision=REVISION))
    except Exception as error:  # the hub's client raises from several unrelated trees
        cause = type(error).__name__
        raise UnavailableError(f"Cannot download the DINOv2 weights ({cause}). {ADVICE}") from error
