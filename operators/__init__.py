"""What the user can do."""

from .jobs import Cancel, Paint, SetUp
from .shots import ImportShot

CLASSES = (SetUp, Paint, Cancel, ImportShot)
