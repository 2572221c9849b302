"""Scene identification by discriminative patches."""

from topolens.methods.discriminative_patches.classifier import DiscriminativePatchesClassifier

__all__ = ["DiscriminativePatchesClassifier"]
