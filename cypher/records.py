"""What goes into and comes out of the store, and how ids are made."""

import hashlib
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field

if TYPE_CHECKING:
    from topolens.vision.graph import RegionGraph

Split = Literal["train", "val", "test"]


class ImageRecord(BaseModel):
    id: str
    name: str
    label: Annotated[str | None, BeforeValidator(lambda label: label or None)]
    split: Split
    width: int
    height: int
    sha256: str = Field(description="Of the file")
    fingerprint: str = Field(description="Of the pixels")

    def properties(self) -> dict[str, Any]:
        """As stored. No label is an empty one, since the engines compare nulls differently."""
        return self.model_dump() | {"label": self.label or ""}


@dataclass(frozen=True)
class DescribedImage:
    record: ImageRecord
    graph: "RegionGraph"


class ModelRecord(BaseModel):
    id: str
    version: int
    method: str
    published: bool
    created: str = Field(description="ISO 8601, in UTC")
    parameters: dict[str, Any]
    images: int = Field(description="Trained on")
    accuracy: float = Field(description="On held-out training images")
    balanced_accuracy: float = Field(description="Mean per class, on held-out training images")
    file: str = Field(description="SHA-256 of the model file")
    publication: int = Field(description="Its place in the order of rollbacks; 0 for none")


class TopologyRecord(BaseModel):
    id: str
    vertices: list[int] = Field(description="The code at each position")
    edges: list[list[int]] = Field(description="Pairs of positions that touch")
    support: int = Field(description="Training images that contain it")
    supports: dict[str, int] = Field(description="The same by category, without the zeros")
    category: str = Field(description="The category that it marks most")
    discrimination: float = Field(description="How many times likelier it makes that category")
    weight: float = Field(description="How strongly it counts for that category")


def image_id(dataset: str, sha256: str) -> str:
    return hashlib.sha256(f"{dataset}/{sha256}".encode()).hexdigest()[:20]


def category_id(dataset: str, label: str | None) -> str:
    return f"{dataset}/{label or ''}"


def code_id(model: str, number: int) -> str:
    return f"{model}-c{number}"


def topology_id(model: str, number: int) -> str:
    return f"{model}-t{number}"
