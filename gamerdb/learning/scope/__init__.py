"""The scope level: what holds from one task to the next. Episodes in, patterns and failures out."""
