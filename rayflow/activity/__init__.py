"""What happened in each place: its kind, and what was seen, touched and looked at there."""
