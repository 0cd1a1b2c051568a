"""From games to conclusions: statistics, the verdict, comparisons and the check-up."""
