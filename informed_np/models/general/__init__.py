"""The general prior, for a curve that has no relatives: Bayes' rule over shapes, each with a residual process.

    y(x) = level + size · shape(x; θ) + σ (g(x) + noise)

It works in a window where the readings run from 0 to 1 in x, and span 1 in y, so units have no effect. All of it is on
the host, in float64: nearly exact readings need that precision, and a first prediction need not wait for a compiler.
"""
