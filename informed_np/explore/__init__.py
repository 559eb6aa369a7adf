"""The page of `informed-np explore`: a local server over the public API, and in `static` what the browser runs."""
