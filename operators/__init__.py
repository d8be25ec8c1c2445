"""What the user can do."""

from .jobs import Cancel, SetUp
from .keyframes import PaintElsewhere, PaintOver, RemoveKeyframe, Spread
from .looks import AddLook, Paint, Preview, ShowLook
from .output import ComfortableStereo, ExportVideo
from .shots import ImportShot

CLASSES = (
    SetUp, Cancel, ImportShot, Paint, AddLook, Preview, ShowLook, PaintOver, PaintElsewhere, Spread, RemoveKeyframe,
    ComfortableStereo, ExportVideo,
)  # fmt: skip
