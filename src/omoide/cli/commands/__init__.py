"""The commands: each parses its options, calls a task and prints."""
