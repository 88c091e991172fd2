"""The steps of `describe`: survey the columns, judge them, and check what results."""
