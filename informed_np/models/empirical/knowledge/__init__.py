"""From knowledge to a prior over scores: a kernel regression and a forest, and what they leave unexplained."""
