"""What a monitor found in its training rows, and the settings that it runs by."""

from ..base import Schema


class Monitoring(Schema):
    """The part of a manifest that `serving.Monitor` needs. Times are in the time column's unit."""

    entities: int
    """How many have a profile in the model."""
    days: int
    """The days in a profile's table of seasons: 7 with a weekly season, and else 1."""
    slots: int
    """The parts into which that table divides a day."""
    window: int
    """The points from which the next one is forecast."""
    warm_up: int
    """The points that a new entity must send before it is scored."""
    settle: float
    """How long a new level must last to become the normal one."""
    false_events: float
    """For each 10,000 points."""

    @property
    def seasons(self) -> str:
        """The seasons, in words."""
        names = ["the time of day"] * (self.slots > 1) + ["the weekday"] * (self.days > 1)
        return " and ".join(names) or "none"
