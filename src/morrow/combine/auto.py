"""The default model."""

from dataclasses import dataclass

from morrow.models.arima import Arima


@dataclass(frozen=True)
class Auto(Arima):
    """The default: for now, automatic ARIMA."""

    name = "auto"
