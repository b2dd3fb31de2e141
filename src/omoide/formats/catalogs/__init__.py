"""Files that are filled with translations, a file per format. Nothing here knows of models."""
