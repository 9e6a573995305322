"""The compiled sieve of glider salvos: drawing them, flying them on a small board, and recognising what is left."""
