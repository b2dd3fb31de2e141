"""Tu and vous."""
