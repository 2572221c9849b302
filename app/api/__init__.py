"""The REST API: routers over `app.service`, and what every request passes through."""
