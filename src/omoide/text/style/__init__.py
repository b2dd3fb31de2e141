"""A memory's house style: its form of address and its typography."""
