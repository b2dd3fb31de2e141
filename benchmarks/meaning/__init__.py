"""Whether translations keep their meaning, and whether their confidence says so."""
