"""The stepper for looking at every generation."""

from quadrat.hashlife.steppers.registry import cell_stepper as cell_stepper
