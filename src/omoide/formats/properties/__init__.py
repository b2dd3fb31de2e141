"""Java's resource bundles."""
