"""The steppers for small patterns that the searches share."""
