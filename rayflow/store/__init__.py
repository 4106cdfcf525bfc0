"""Tables, snapshots, the log of changes, erasure, tokens and the audit log."""
