"""Simulated impairments, on plain arrays."""
