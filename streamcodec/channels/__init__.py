"""Simulated impairments on plain arrays, one to a file."""
