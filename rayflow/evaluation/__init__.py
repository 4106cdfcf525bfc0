"""A staged building with known truth, for the demo and the tests."""
