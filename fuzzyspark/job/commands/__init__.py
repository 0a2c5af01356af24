"""One module a command: its docstring is the help, beside `add_arguments(parser)` and `execute(args)`."""
