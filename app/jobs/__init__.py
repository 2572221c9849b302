"""Background jobs that outlast the process."""
