"""Apple's catalogs: .strings, .stringsdict and .xcstrings."""
