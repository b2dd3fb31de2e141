"""Methods that translate, each in the file or folder of its name."""
