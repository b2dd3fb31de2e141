"""What all fillable files share: units, inline markup and plurals. Nothing here knows of models."""
