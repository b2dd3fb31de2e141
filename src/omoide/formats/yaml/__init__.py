"""YAML catalogs, as Rails and Symfony have them."""
