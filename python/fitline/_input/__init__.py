"""Checks the arguments of a call, and names them for the core."""
