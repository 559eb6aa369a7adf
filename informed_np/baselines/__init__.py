"""What the learners are held against."""
