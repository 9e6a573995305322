"""Discovering objects. Each search has a folder, with its public call, its job, its worker and its compiled code."""
