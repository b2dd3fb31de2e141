"""TMX, TBX and M2, and what all files of pairs have in common."""
