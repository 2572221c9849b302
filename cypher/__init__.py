"""The graph store: every query as a .cypher file, and the engines that run them."""
