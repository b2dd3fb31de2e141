"""The APIs of other translation servers."""
