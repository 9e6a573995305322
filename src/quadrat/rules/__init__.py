"""Rules: one module per notation or family, all compiled to one representation."""
