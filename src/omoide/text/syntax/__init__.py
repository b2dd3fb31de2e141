"""The syntaxes of messages: placeholders, their escaping and their validity."""
