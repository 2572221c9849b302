"""The REST service, its jobs, the command line and the web pages."""
