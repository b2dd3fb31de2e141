"""omoide's default: nearest keys among a few dozen entries, weighed by a learned gate."""
