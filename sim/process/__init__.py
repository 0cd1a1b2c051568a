"""Starting, talking to, timing and ending programs. The only place that knows the operating system."""
