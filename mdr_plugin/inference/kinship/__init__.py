"""Relatives and ancestry: whether they matter, how the samples are related, and the covariance that follows."""
