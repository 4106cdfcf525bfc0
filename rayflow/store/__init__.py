"""Tables, snapshots and tokens."""
