"""SubRip and WebVTT subtitles, filled a sentence at a time."""
