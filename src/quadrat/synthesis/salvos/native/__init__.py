"""The compiled salvo filter, which draws salvos, flies them on a small board, and recognises what is left."""
