"""The neural processes and other meta-learners, and wrappers that change how they predict."""
