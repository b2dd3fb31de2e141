"""TMX, TBX and M2, and the rules that all formats with pairs share."""
