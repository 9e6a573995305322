from quadrat.cli import main

try:
    main()
finally:
    # After a Ctrl-C that landed in generated code, `python -m` would end by the signal and drop our exit status.
    # Running any other code from a string makes CPython forget it.
    exec("")
