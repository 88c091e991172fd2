"""An index on disk: its segments, how it is opened, and how it is changed."""
