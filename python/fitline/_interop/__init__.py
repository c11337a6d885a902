"""Talks to other Python libraries, none of which is imported with fitline."""
