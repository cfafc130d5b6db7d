"""The service and the review page. Needs the `web` extra."""
