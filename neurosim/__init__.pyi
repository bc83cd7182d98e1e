from . import analysis as analysis
from . import engine as engine
from . import export as export
from . import filters as filters
from . import stimuli as stimuli
from . import viewer as viewer
from . import wta as wta
from .errors import InputError as InputError
from .fixations import Fixation as Fixation
from .recording.reader import Recording as Recording
from .recording.reader import open as open
from .recording.recorder import Recorder as Recorder
from .selective_tuning.model import SelectiveTuning as SelectiveTuning
from .simulation import Run as Run
from .simulation import Simulation as Simulation
from .simulation import run as run
from .singular_plural.model import SingularPlural as SingularPlural
from .singular_plural.model import Training as Training
from .singular_plural.training import train as train
from .stimuli.frames import Frames as Frames
from .stimuli.images import load_image as load_image

__version__: str
