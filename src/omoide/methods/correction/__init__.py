"""Methods that correct grammar."""
