"""`solve catalyst`: placing objects that change an active pattern's course and come back whole."""
