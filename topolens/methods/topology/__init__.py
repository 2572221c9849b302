"""The two methods that classify by mined topologies, and the steps that they share.

In the order of Zhang et al. (2015): `codebook` gives each region a code, `discovery` counts,
mines and selects topologies, and `classifier` (the default) or `boost` (the paper) combines them.
"""
