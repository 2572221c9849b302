import numpy as np
import pytest
from sklearn.neighbors import KernelDensity

from tests.features.images import texture
from topolens.errors import LimitError
from topolens.features.gabor import gabor_magnitudes
from topolens.features.pixels import grey
from topolens.methods.discriminative_patches import DiscriminativePatchesClassifier, ranking
from topolens.methods.discriminative_patches.patches import describe_patches, log_centre_weights


def test_patch_statistics_are_those_of_the_crop():
    image = np.stack([texture(seed, 240, 320) for seed in range(3)], axis=2)
    planes = np.array([*np.moveaxis(image, 2, 0), *gabor_magnitudes(grey(image))], dtype=float)
    crop = planes[:, 60:120, 100:160]
    found = describe_patches(image)
    assert found.shape == (140, 66)
    expected = np.concatenate([crop.mean(axis=(1, 2)), crop.std(axis=(1, 2))])
    np.testing.assert_allclose(found[3 * 14 + 5], expected, rtol=1e-3)


def test_parzen_ratio_agrees_with_scikit_learn():
    patches, y = np.random.default_rng(0).normal(size=(6, 10, 4)), np.arange(6) % 3

    def density(images):
        estimate = KernelDensity(bandwidth=0.7).fit(patches[images].reshape(-1, 4))
        return estimate.score_samples(patches[1])

    np.testing.assert_allclose(ranking.log_density(patches[1], patches[4], 0.7), density([4]))
    ratios = ranking.log_likelihood_ratios(patches, y, 0.7, 0)
    np.testing.assert_allclose(ratios[1], density([4]) - density([0, 2, 3, 5]))


def test_density_does_not_underflow():
    found = ranking.log_density(np.float32([[100]]), np.float32([[0]]), 1)
    assert found[0] == pytest.approx(-5000 - np.log(2 * np.pi) / 2)


def test_centre_weight_by_hand():
    weights = log_centre_weights(1).reshape(10, 14)
    assert weights[0, 0] == pytest.approx(-((130 / 160) ** 2 + (90 / 120) ** 2) / 2)
    assert weights.max() == pytest.approx(weights[4, 6])
    np.testing.assert_allclose(weights, weights[::-1, ::-1])


def test_varied_patches_take_the_best_of_each_look():
    patches, ranks = np.float32([[0], [0.1], [0.2], [9], [9.1]]), np.array([5, 7, 6, 1, 2])
    assert ranking.top_patches(patches, ranks, 2, False, 0).tolist() == [1, 2]
    assert ranking.top_patches(patches, ranks, 2, True, 0).tolist() == [1, 4]


def test_the_top_patches_are_on_a_planted_mark():
    def marked(channel, seed):
        image = np.repeat(texture(seed, 240, 320)[..., None], 3, axis=2)
        image[40:100, 200:260] = 255 * (np.arange(3) == channel)
        return image

    model = DiscriminativePatchesClassifier(patches=6, varied=False)
    model.fit([marked(seed % 2, seed) for seed in range(6)], ["red", "green"] * 3)
    row, column = np.divmod(model.chosen_ % 140, 14)
    assert (np.abs(row - 2) < 3).all() and (np.abs(column - 10) < 3).all()
    explanation = model.explain(marked(0, 99), terms=1)
    assert explanation.label == "red"
    left, top = explanation.evidence[0].regions[0].outline[0]
    assert abs(left - 200) < 60 and abs(top - 40) < 60


def test_too_many_classes_name_the_setting_that_fits():
    with pytest.raises(LimitError, match="set patches to 117"):
        DiscriminativePatchesClassifier().check_size(3060, 102)
    DiscriminativePatchesClassifier(patches=117).check_size(3060, 102)
