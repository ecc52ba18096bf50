"""The search for duplicates."""
