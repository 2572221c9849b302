"""One or two layers of topics over dense SIFT."""

from topolens.methods.layered_lda.classifier import LayeredLDAClassifier

__all__ = ["LayeredLDAClassifier"]
