"""A study as people read it: text, charts, the dashboard note and the HTML page."""
