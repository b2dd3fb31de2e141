"""JSON catalogs, as i18next, ARB and browser extensions have them, and JSON Lines."""
