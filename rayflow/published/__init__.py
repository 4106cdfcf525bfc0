"""Ego-Topo and the thesis that builds on it, as published, and the pair network that both use."""
