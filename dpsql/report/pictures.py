"""The report's pictures, as PNG data URLs. Their size does not grow with the release's."""

import base64
import io

from matplotlib.axes import Axes
from matplotlib.figure import Figure


def new_figure() -> tuple[Figure, Axes]:
    figure = Figure(figsize=(5.2, 4.2), dpi=150, layout="compressed")
    return figure, figure.add_subplot()


def data_url(figure: Figure) -> str:
    png = io.BytesIO()
    figure.savefig(png, format="png", bbox_inches="tight", metadata={"Software": None})
    return "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
