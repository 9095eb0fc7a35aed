"""Genomic relationship matrices, as GCTA and PLINK write them."""
