"""One module for each command, with a `run(arguments)`. `thoughtbox_cli.arguments` declares them all."""
