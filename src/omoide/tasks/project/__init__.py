"""Keeping all the files of a project translated."""
