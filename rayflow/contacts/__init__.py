"""Questions about who was where, and their exports."""
