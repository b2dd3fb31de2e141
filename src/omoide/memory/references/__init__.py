"""References: the catalogs of other software, merged into one cached memory."""
