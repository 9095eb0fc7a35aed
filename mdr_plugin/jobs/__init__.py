"""One search with its permutations: planned, sized, carried out, saved and concluded."""
