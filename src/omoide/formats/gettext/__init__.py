"""gettext's PO, POT and MO files."""
