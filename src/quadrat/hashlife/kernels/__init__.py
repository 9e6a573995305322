"""The kernel compiler: from a rule to machine code that advances a block of four leaves."""
