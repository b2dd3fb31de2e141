"""`omoide.toml`: the languages and the files of a project."""
