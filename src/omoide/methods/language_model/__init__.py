"""Methods that continue and score text, each in the file or folder of its name."""
