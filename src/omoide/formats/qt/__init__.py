"""Qt Linguist's translation sources, the .ts files."""
