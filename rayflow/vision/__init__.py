"""Models that look at samples."""
