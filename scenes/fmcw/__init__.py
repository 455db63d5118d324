"""Scenes for FMCW radar: the radar, the room, and who is in it."""

from .hardware import Hardware, Leak, LowPass
from .people import Oscillation, Person, Reflector
from .radar import Radar, load_radar
from .room import Curtain, Fan, Furniture, Reverberation, Room
from .scene import FmcwScene, Frames

__all__ = [
    "Curtain",
    "Fan",
    "FmcwScene",
    "Frames",
    "Furniture",
    "Hardware",
    "Leak",
    "LowPass",
    "Oscillation",
    "Person",
    "Radar",
    "Reflector",
    "Reverberation",
    "Room",
    "load_radar",
]
