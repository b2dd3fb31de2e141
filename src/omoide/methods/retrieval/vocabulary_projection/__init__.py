"""Ram et al. (2023): reading a vector as words, token amnesia, and lexical enrichment."""
