"""The functions and results that Python users call. The command line is built on them."""
