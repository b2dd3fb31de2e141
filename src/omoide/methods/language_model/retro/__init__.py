"""`retro`: Borgeaud et al. (2022), fitted onto a frozen causal model."""
