"""What a real instrument, and the hand that moves it, add to a trace."""

from typing import Annotated, Any

from pydantic import Field

from .errors import FieldError
from .model import Model
from .units import Count, Distance, Duration, Fraction, Frequency, NonNegative, Number, Positive, Size, Time

Spread = Annotated[Time, Field(ge=0)]


class Ringing(Model):
    """An antenna's resonance. At its frequency it adds `strength` times the signal, and dies in `decay`."""

    strength: NonNegative
    frequency: Frequency
    decay: Duration


class Instrument(Model):
    """`noise`, `drift` and `clip` are shares of `reference`, a level in the signal's units.

    Without a `reference` it is the recording's peak, which in a surface survey is the direct wave.
    The power of the noise goes as frequency to the power of minus `noise_colour`, inside `noise_band`.
    Each jitter, and `bounce`, is a standard deviation from trace to trace.
    """

    reference: Positive | None = None
    ringing: Ringing | None = None
    time_zero: Time = 0.0
    time_jitter: Spread = 0.0
    gain: Positive = 1.0
    gain_jitter: Fraction = 0.0
    drift: NonNegative = 0.0
    noise: NonNegative = 0.0
    noise_colour: Annotated[Number, Field(ge=-4, le=4)] = 0.0
    noise_band: tuple[Frequency, Frequency] | None = None
    clip: Positive | None = None
    bits: Annotated[Count, Field(ge=2, le=32)] | None = None
    bounce: Distance = 0.0
    bounce_length: Size = 0.3
    position_jitter: Distance = 0.0

    def model_post_init(self, _: Any) -> None:
        if self.noise_band and self.noise_band[0] >= self.noise_band[1]:
            raise FieldError(("noise_band",), "it runs backwards. Give the lower frequency first.")

    def motion(self) -> "Instrument | None":
        """Only the faults that move the antenna, if any do. The others act on the finished traces."""
        if not (self.bounce or self.position_jitter):
            return None
        return Instrument(
            bounce=self.bounce, bounce_length=self.bounce_length, position_jitter=self.position_jitter
        )
