"""Quality estimation: how likely a translation is to keep its meaning, and which words may not."""
