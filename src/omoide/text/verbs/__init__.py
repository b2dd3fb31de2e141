"""Enough grammar to recognise and inflect a glossary's verbs."""
