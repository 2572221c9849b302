"""The feature correlation hypergraph."""

from topolens.methods.feature_hypergraph.classifier import FeatureHypergraphClassifier

__all__ = ["FeatureHypergraphClassifier"]
