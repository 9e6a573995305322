"""Drawing patterns."""
