"""Tables that are rows of text, in CSV files or on sheets, and the detection of their layout."""
