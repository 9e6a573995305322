"""Finding every range of rules in which a small pattern is an oscillator or a spaceship."""
