"""Files and frames to tidy readings, and tables back to CSV."""
