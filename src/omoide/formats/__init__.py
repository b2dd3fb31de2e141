"""Files to pairs and back, a file per format."""
