"""Results as people read them: text, charts, progress and the HTML page."""
