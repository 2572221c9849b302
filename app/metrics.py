"""The Prometheus metrics."""

from prometheus_client import Gauge, Histogram

LONG = (0.1, 0.5, 1, 5, 15, 60, 300, 1800, 7200)

REQUESTS = Histogram(
    "topolens_request_seconds", "Time to answer a request", ["method", "route", "status"]
)
JOBS = Histogram("topolens_job_seconds", "Time to run a job", ["kind", "status"], buckets=LONG)
STAGES = Histogram(
    "topolens_stage_seconds", "Time in a job's stage", ["kind", "stage"], buckets=LONG
)
QUEUE = Gauge("topolens_jobs_active", "Jobs that are queued or running")
