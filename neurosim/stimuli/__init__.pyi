from . import polygons as polygons
from .images import load_image as load_image
from .polygons import square_and_hexagon as square_and_hexagon
