from .canvas import figure as figure
from .canvas import save as save
from .competition import plot_competition as plot_competition
from .scanpath import plot_fixations as plot_fixations
from .sheets import overview as overview
from .tuning import plot_layer as plot_layer
from .animation import animate as animate
from .page import write_page as write_page
