"""One scikit-learn estimator per method, and what they share."""
