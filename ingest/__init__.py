"""Sources of labelled images, and the workers that store their region graphs."""
