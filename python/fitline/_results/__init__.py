"""The result classes. The core computes their figures."""
