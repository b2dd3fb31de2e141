"""JSON catalogs, as i18next and ARB have them, and JSON Lines."""
