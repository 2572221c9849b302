"""What a method says about one image. The REST API serves these same models."""

from typing import Literal, Self

from pydantic import BaseModel, Field

Point = tuple[float, float]
Line = tuple[Point, Point]


class Region(BaseModel):
    """A part of an image. Points are (x, y) in the upright image's pixels."""

    outline: list[Point] = Field(description="Polygon around the region")
    holes: list[list[Point]] = Field(default=[], description="Polygons cut out of the outline")
    centre: Point | None = Field(default=None, description="A point inside the region")
    level: int | None = Field(default=None, description="Segmentation level; 0 is the finest")
    number: int | None = Field(default=None, description="Its number within the image")
    code: int | None = Field(default=None, description="Cluster that its appearance falls in")
    name: str | None = Field(default=None, description="The name a user gave that code")

    def scaled(self, width: int, height: int) -> Self:
        """Map the unit square, in which methods work, to an image's pixels."""
        return self.model_copy(
            update={
                "outline": scale(self.outline, width, height),
                "holes": [scale(hole, width, height) for hole in self.holes],
                "centre": self.centre and scale([self.centre], width, height)[0],
            }
        )


class Example(BaseModel):
    """A training image that a term rests on."""

    index: int = Field(description="Its position in the training set")
    image: str | None = Field(
        default=None, description="Its id, for a model that a service trained"
    )
    regions: list[int] = Field(default=[], description="Numbers of the regions meant, if any")
    lines: list[Line] = Field(default=[], description="Graph edges in it, x and y from 0 to 1")


class Term(BaseModel):
    """One addend of a score."""

    kind: Literal["topology", "region", "whole-image"]
    topology: str | None = Field(default=None, description="Id of the topology that matched")
    regions: list[Region] = []
    lines: list[Line] = Field(default=[], description="Graph edges to draw on the image")
    note: str | None = Field(default=None, description="What the term is, in a few words")
    example: Example | None = None
    alike: list[Example] = Field(default=[], description="Where the topology looks most alike")
    contribution: float

    def title(self) -> str:
        """The term in a few words, such as ``topology water + code 7``."""
        named = [r.name or f"code {r.code}" for r in self.regions if r.code is not None]
        return self.note or f"{self.kind} {' + '.join(named)}".strip()

    def scaled(self, width: int, height: int) -> Self:
        """Map the unit square, in which methods work, to an image's pixels."""
        return self.model_copy(
            update={
                "regions": [region.scaled(width, height) for region in self.regions],
                "lines": [tuple(scale(list(line), width, height)) for line in self.lines],
            }
        )


class LevelGraph(BaseModel):
    """An image's region adjacency graph at one level."""

    level: int
    regions: list[Region]
    edges: list[tuple[int, int]] = Field(description="Pairs of region numbers")
    contributions: list[float] = Field(
        default=[], description="Per region, its part of all region and topology terms"
    )

    def scaled(self, width: int, height: int) -> Self:
        regions = [region.scaled(width, height) for region in self.regions]
        return self.model_copy(update={"regions": regions})


class Explanation(BaseModel):
    """A label and its reasons. The contributions and `rest` add up to `score`."""

    label: str
    confidence: float = Field(description="Calibrated probability of the label")
    uncertain: bool = Field(description="True for an image unlike anything trained on")
    probabilities: dict[str, float]
    score: float = Field(description="The label's score, less that of `versus` if there is one")
    versus: str | None = Field(default=None, description="The label that was argued against")
    evidence: list[Term] = Field(description="The strongest terms, largest contribution first")
    rest: float = Field(description="The terms not listed, and the constant")
    width: int
    height: int
    graphs: list[LevelGraph] = Field(default=[], description="Finest level first; on request")


def scale(points: list[Point], width: int, height: int) -> list[Point]:
    return [(round(x * width, 1), round(y * height, 1)) for x, y in points]
