"""`omoide.lock`: which source each translation belongs to, and who wrote it."""
