"""Settings, routes, the command line and the launcher."""
