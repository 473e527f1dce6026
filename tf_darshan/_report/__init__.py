"""The report in its three forms: text, JSON and one HTML page."""
