"""Which variants are analysed, and how they are named, oriented and packed."""
