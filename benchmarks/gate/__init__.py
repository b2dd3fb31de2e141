"""The recipes of the shipped gates' weights."""
