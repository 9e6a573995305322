"""Flying many salvos of gliders in compiled code, to filter them and to trace their colours."""
