"""The regressions in which samples are not independent terms: Cox's, and the conditional logistic one."""
