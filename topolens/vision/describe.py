"""From a picture to its region graphs, with either descriptor."""

import cv2
import numpy as np
from PIL import Image

from topolens.types import Array, Descriptor
from topolens.vision import classic, dinov2
from topolens.vision.decode import Picture
from topolens.vision.graph import Pieces, RegionGraph
from topolens.vision.superpixels import SIDE, superpixels


def region_graph(picture: Picture, descriptor: Descriptor) -> RegionGraph:
    describe = dinov2.describe if descriptor == "dinov2" else classic.describe
    return describe(*prepare(picture))


def prepare(picture: Picture) -> tuple[Array, Array, Pieces]:
    """Return the whole picture squeezed into a square, in RGB and in Lab, and its superpixels."""
    rgb = np.asarray(Image.fromarray(picture.pixels).resize((SIDE, SIDE), Image.Resampling.BICUBIC))
    lab = cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab)
    return rgb, lab, Pieces.measure(superpixels(lab))
