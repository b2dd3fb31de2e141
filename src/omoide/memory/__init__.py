"""The only code that knows a memory's disk format."""
