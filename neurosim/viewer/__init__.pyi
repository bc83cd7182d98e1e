from .canvas import figure as figure
from .canvas import save as save
from .comparison import comparison_sheet as comparison_sheet
from .competition import plot_competition as plot_competition
from .scanpath import plot_fixations as plot_fixations
from .sheets import overview as overview
from .tuning import plot_layer as plot_layer
