"""The kinds of feature: how each is analysed, transformed, inverted and drawn.

`base.py` has the interface, `registry.py` lists the kinds, and `layout.py` joins them into a row.
"""
