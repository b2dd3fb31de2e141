"""Adding files and single entries, all or nothing."""
