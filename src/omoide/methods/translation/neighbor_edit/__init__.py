"""`neighbor-edit`: Niwa, Takase and Okazaki (2022), with the Levenshtein Transformer's edits."""
