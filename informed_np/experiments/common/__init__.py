"""What the experiments share: the run, its folder, and common summaries and figures."""
