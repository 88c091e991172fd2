"""Watching series: what is normal for each entity, and the state that follows it over time.

The served model is stateless. It gives each entity's profile, and forecasts. All that remembers
earlier points is here, in NumPy, and a file of points runs through the same code as a live one.
"""
