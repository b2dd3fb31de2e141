"""Finding and changing the form in which a sentence addresses its reader: du or Sie, tu or vous."""
