"""One file for each message syntax: its placeholders, its escaping and its validity."""
