"""The REST service, its jobs, the command line and the web pages."""

DATASET_NAME = r"^\w([\w .+()-]{0,62}[\w)])?$"
