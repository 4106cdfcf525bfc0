"""A store as users meet it: `Archive` answers questions, and `Editor` makes changes."""
