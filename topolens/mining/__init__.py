"""Frequent topologies: canonical codes, the miner, selection and graphlet matching."""
