"""The multi-scale attributed graph kernel."""

from topolens.methods.graph_kernel.classifier import GraphKernelClassifier

__all__ = ["GraphKernelClassifier"]
