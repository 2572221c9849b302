"""From an image file to its region adjacency graphs."""
