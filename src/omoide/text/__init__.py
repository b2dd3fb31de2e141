"""Work on plain strings: message syntaxes, segmentation, checks of translations, and languages."""
