"""Visits, places, links and rooms."""
