"""Finding an object to order, or proving that there is none: by SAT in a box, or row by row."""
