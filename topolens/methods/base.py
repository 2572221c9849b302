"""What every method shares: input checks, calibration, the uncertain flag and explanations."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cache, cached_property
from typing import Annotated, Any, ClassVar, Generic, Self, TypeVar, get_type_hints

import numpy as np
from PIL import Image
from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from topolens.errors import InvalidInputError
from topolens.methods.calibration import fit_temperature
from topolens.methods.evidence import Explanation, LevelGraph, Term
from topolens.methods.novelty import Novelty
from topolens.parallel import batches, map_threads, serial_libraries
from topolens.types import Array, Progress, quiet
from topolens.vision.decode import ImageSource, Picture, read_image

Sample = TypeVar("Sample")
PREDICT_BATCH = 256


@dataclass(eq=False, repr=False, kw_only=True)
class ImageClassifier(ClassifierMixin, BaseEstimator, Generic[Sample]):
    """A scikit-learn classifier of images that can give its reasons.

    A method is a dataclass whose annotated fields are its parameters, and it fills in the
    abstract methods. `Sample` is what it keeps of one image. Fitted attributes end in an
    underscore and hold only what a model file can store: arrays, JSON values, and lists and
    frozen dataclasses of those.
    """

    method: ClassVar[str]
    random_state: Annotated[int, Field(ge=0, lt=2**31, description="Seed")] = 0

    @abstractmethod
    def describe(self, picture: Picture) -> Sample:
        """Extract what the method needs of one image. Uses nothing fitted."""

    @abstractmethod
    def _fit(self, samples: list[Sample], y: Array, progress: Progress) -> Array:
        """Learn from class numbers `y` and return held-out scores (images, classes).

        A row comes from a model that did not see that image's label, or is NaN. May fill
        `details_` with JSON for the training report.
        """

    @abstractmethod
    def _scores(self, samples: list[Sample]) -> Array:
        """Return (images, classes); the largest score gives the label."""

    @abstractmethod
    def _terms(self, sample: Sample, contrast: Array, limit: int) -> list[Term]:
        """Return the `limit` strongest addends of ``scores @ contrast``, in the unit square."""

    @abstractmethod
    def _summaries(self, samples: list[Sample]) -> Array:
        """Return one vector per image, of up to about 800 values, to judge unfamiliarity by."""

    def _level_graphs(self, sample: Sample, contrast: Array) -> list[LevelGraph]:
        """Return the image's region graphs with each region's contribution, if it has any."""
        return []

    def check_size(self, images: int, classes: int) -> None:
        """Raise `LimitError` if the method cannot train on so much. Called before any work."""

    def pictures(self) -> dict[str, Image.Image]:
        """Return pictures of what the fitted model has learned, by name."""
        return {}

    @classmethod
    @cache
    def parameter_model(cls) -> type[BaseModel]:
        """The method's parameters as a pydantic model, for validation and for the API's manual."""
        hints = get_type_hints(cls, include_extras=True)
        typed: dict[str, Any] = {
            each.name: (hints[each.name], each.default) for each in fields(cls)
        }
        config = ConfigDict(extra="forbid", allow_inf_nan=False)
        return create_model(f"{cls.__name__}Parameters", __config__=config, **typed)

    @classmethod
    def from_parameters(cls, parameters: dict[str, Any]) -> Self:
        """Build an estimator from values that a user typed."""
        try:
            return cls(**dict(cls.parameter_model().model_validate(parameters)))
        except ValidationError as error:
            causes = "; ".join(f"{each['loc'][0]}: {each['msg']}" for each in error.errors())
            known = ", ".join(each.name for each in fields(cls))
            raise InvalidInputError(f"{causes}. {cls.method} takes: {known}.") from None

    @serial_libraries()
    def fit(self, X: Sequence[Any], y: Sequence[Any], progress: Progress = quiet) -> Self:
        """Train on images `X` (paths, bytes, arrays or Pillow images) and their labels `y`."""
        self.from_parameters(self.get_params())
        self._forget()
        self.classes_, numbers = encode_labels(y, len(X))
        self.check_size(len(X), len(self.classes_))
        samples = map_threads(self._sample, list(X), progress, "describing")
        self.labels_ = numbers
        self.details_: dict[str, Any] = {}
        self.card_: dict[str, Any] = {}  # for the caller's own notes, which the model file keeps
        self.held_out_ = self._fit(samples, numbers, progress).astype(np.float32)
        progress("calibrating", 0)
        scored = ~np.isnan(self.held_out_).any(axis=1)
        self.temperature_, _ = fit_temperature(self.held_out_[scored], numbers[scored])
        self.novelty_ = Novelty.fit(self._summaries(samples), numbers)
        return self

    @serial_libraries()
    def assess(self, X: Sequence[Any]) -> tuple[Array, Array]:
        """Return `predict_proba`, and whether each image is unlike anything trained on."""
        check_is_fitted(self)
        images = list(X)
        scores, uncertain = np.empty((len(images), len(self.classes_))), np.empty(len(images), bool)
        for part in batches(len(images), PREDICT_BATCH):
            samples = map_threads(self._sample, images[part])
            scores[part] = self._scores(samples)
            uncertain[part] = self.novelty_.flags(self._summaries(samples))
        return self.probabilities(scores), uncertain

    def predict_proba(self, X: Sequence[Any]) -> Array:
        """Return calibrated probabilities (images, classes), in the order of `classes_`."""
        return self.assess(X)[0]

    def predict(self, X: Sequence[Any]) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        labels: Array = self.classes_[best]
        return labels

    def probabilities(self, scores: Array) -> Array:
        result: Array = softmax(scores.astype(np.float64) * self.temperature_, axis=-1)
        return result

    @serial_libraries()
    def explain(
        self, image: ImageSource, terms: int = 8, runner_up: bool = False, graphs: bool = False
    ) -> Explanation:
        """Label one image and list the strongest `terms` of its score.

        With `runner_up`, the score is the label's lead over the second most likely label.
        With `graphs`, the methods that use region graphs return those too.
        """
        check_is_fitted(self)
        picture = read_image(image)
        sample = self.describe(picture)
        scores = self._scores([sample])[0]
        best, second = np.argsort(-scores, kind="stable")[:2]
        contrast = np.zeros(len(scores))
        contrast[[best, second]] = 1, -runner_up
        evidence = self._terms(sample, contrast, terms) if terms else []
        evidence.sort(key=lambda term: -term.contribution)
        score = float(scores @ contrast)
        probabilities = self.probabilities(scores)
        labels = [str(label) for label in self.classes_]
        levels = self._level_graphs(sample, contrast) if graphs else []
        return Explanation(
            label=labels[best],
            confidence=probabilities[best],
            uncertain=bool(self.novelty_.flags(self._summaries([sample]))[0]),
            probabilities=dict(zip(labels, probabilities.tolist(), strict=True)),
            score=score,
            versus=labels[second] if runner_up else None,
            evidence=[term.scaled(picture.width, picture.height) for term in evidence],
            rest=score - sum(term.contribution for term in evidence),
            width=picture.width,
            height=picture.height,
            graphs=[level.scaled(picture.width, picture.height) for level in levels],
        )

    def _forget(self) -> None:
        """Drop what an earlier fit left, and anything cached from it."""
        for name in list(vars(self)):
            if name.endswith("_") or isinstance(getattr(type(self), name, None), cached_property):
                delattr(self, name)

    def _sample(self, image: Any) -> Sample:
        return self.describe(read_image(image))


def encode_labels(y: Sequence[Any], images: int) -> tuple[Array, Array]:
    """Return the sorted classes and each label's number, or say why these cannot train a model."""
    if len(y) != images:
        raise InvalidInputError(f"Got {images} images and {len(y)} labels; give one label each.")
    if images == 0:
        raise InvalidInputError("There are no labelled training images. Add some, then train.")
    classes, numbers, counts = np.unique(np.asarray(y), return_inverse=True, return_counts=True)
    if len(classes) < 2:
        raise InvalidInputError(
            f"Every training image is labelled '{classes[0]}'. Add images of a second class."
        )
    if counts.min() < 2:
        lonely = ", ".join(f"'{label}'" for label in classes[counts < 2][:10])
        raise InvalidInputError(
            f"Each class needs at least two training images, and there is one of {lonely}. "
            "Add more (ten or more work best), or relabel or delete those images."
        )
    return classes, numbers
