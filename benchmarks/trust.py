"""Measure whether explanations are true. The tests use these too."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from topolens import TopologyClassifier
from topolens.methods.evidence import Explanation, Region
from topolens.sample import CLASSES, Scene
from topolens.types import Array


def mask_of(regions: Iterable[Region], said: Explanation) -> Array:
    """The pixels inside any of the regions' outlines."""
    mask = np.zeros((said.height, said.width), bool)
    for region in regions:
        rings = [np.rint(ring).astype(np.int32) for ring in (region.outline, *region.holes)]
        mask |= cv2.fillPoly(np.zeros(mask.shape, np.uint8), rings, (1,)) > 0
    return mask


def finds_deciding_parts(model: TopologyClassifier, scenes: Sequence[tuple[str, Scene]]) -> float:
    """The share of correct predictions whose top topology covers the village and its partner.

    A part is covered when more than half of its pixels lie inside the topology's regions.
    """
    found = []
    for label, scene in scenes:
        said = model.explain(scene.pixels)
        if said.label == label:
            top = [term for term in said.evidence if term.kind == "topology"][:1]
            mask = mask_of([region for term in top for region in term.regions], said)
            deciding = 0, CLASSES.index(label) + 1
            found.append(all(mask[scene.parts == part].mean() > 0.5 for part in deciding))
    return float(np.mean(found))


def score_drops(
    model: TopologyClassifier, images: Sequence[Array], terms: int
) -> tuple[float, float]:
    """The label's mean loss of score from painting over the top regions, and over others.

    The regions of the strongest `terms` get the image's mean colour. The random area has
    the same size and shape, shifted by a random offset that wraps around the edges.
    """
    random = np.random.default_rng(0)
    drops = []
    for pixels in images:
        said = model.explain(pixels, terms=20)
        top = [term for term in said.evidence if term.regions][:terms]
        mask = mask_of([region for term in top for region in term.regions], said)
        shifted = np.roll(mask, random.integers(mask.shape), (0, 1))
        drops.append([_drop(model, said, pixels, each) for each in (mask, shifted)])
    chosen, chance = np.mean(drops, axis=0)
    return float(chosen), float(chance)


def _drop(model: TopologyClassifier, before: Explanation, pixels: Array, mask: Array) -> float:
    painted = np.where(mask[..., None], pixels.mean(axis=(0, 1)).astype(np.uint8), pixels)
    after = model.explain(painted, terms=0)
    behind = np.log(after.confidence / after.probabilities[before.label]) / model.temperature_
    return float(before.score - (after.score - behind))
