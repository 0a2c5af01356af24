"""The scheduled job: config, reading, publishing and the command line."""
