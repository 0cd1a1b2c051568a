"""What a study is and what it has written down. Reading one needs neither its target nor Optuna."""
