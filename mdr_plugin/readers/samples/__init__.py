"""Who is analysed, with their phenotype, covariates and exposures."""
