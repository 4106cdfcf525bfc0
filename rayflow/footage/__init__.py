"""Find files, work out their clocks, and decode samples."""
