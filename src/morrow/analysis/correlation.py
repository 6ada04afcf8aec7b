"""Autocorrelations, their bands, and the Ljung-Box test."""

from dataclasses import dataclass

import numpy as np

from morrow.core.arrays import Floats

BAND = 1.959963984540054  # standard errors either side of zero that hold 95%
FEWEST_POINTS = 10
MOST_LAGS = 800
HIGHEST_ORDER = 5


@dataclass(frozen=True, eq=False)
class Correlogram:
    """Entry k of each array is for lag k + 1."""

    acf: Floats
    count: int

    @classmethod
    def of(cls, values: Floats, period: int = 1) -> "Correlogram | None":
        """Pairs that touch a gap are left out. None if too short or constant."""
        observed = values[~np.isnan(values)]
        count = len(observed)
        if count < FEWEST_POINTS or np.ptp(observed) <= 1e-13 * np.abs(observed).max():
            return None
        lags = min(max(int(10 * np.log10(count)), 2 * period + 1), count // 2, MOST_LAGS)
        centred = np.nan_to_num(values - observed.mean()) / np.ptp(observed)
        size = 1 << (len(values) + lags).bit_length()
        products = np.fft.irfft(np.abs(np.fft.rfft(centred, size)) ** 2)[: lags + 1]
        return cls(products[1:] / products[0], count)

    @property
    def pacf(self) -> Floats:
        """By the Durbin-Levinson recursion."""
        acf, partial, weights = self.acf, np.empty(len(self.acf)), np.empty(0)
        for k in range(len(acf)):
            partial[k] = (acf[k] - weights[::-1] @ acf[:k]) / (1 - weights @ acf[:k])
            weights = np.append(weights - partial[k] * weights[::-1], partial[k])
        return partial

    @property
    def acf_band(self) -> Floats:
        """Bartlett's: how far chance reaches if only the shorter lags are real."""
        shorter = np.append(0, np.cumsum(self.acf[:-1] ** 2))
        return BAND * np.sqrt((1 + 2 * shorter) / self.count)

    @property
    def noise_band(self) -> Floats:
        """How far chance reaches in white noise; also the band of the PACF."""
        return np.full(len(self.acf), BAND / np.sqrt(self.count))

    def orders(self, period: int) -> dict[str, int | None]:
        """AR orders from the PACF and MA orders from the ACF: the lags before each cuts off.

        An order is None where the correlations only tail away.
        """
        orders: dict[str, int | None] = {}
        for name, outside in (
            ("p", np.abs(self.pacf) > self.noise_band),
            ("q", np.abs(self.acf) > self.acf_band),
        ):
            leading = int(np.cumprod(outside).sum())
            orders[name] = leading if leading <= HIGHEST_ORDER else None
            orders[name.upper()] = int(leading < period - 1 < len(outside) and outside[period - 1])
        return orders

    def ljung_box(self, period: int = 1, estimated: int = 0) -> tuple[float, int, float]:
        """The statistic, its lags and its p-value. `estimated` counts ARMA coefficients."""
        from scipy.special import chdtrc

        n, usual = self.count, max(2 * period, 10)
        lags = min(max(min(usual, n // 5), estimated + 3), len(self.acf))
        statistic = float(n * (n + 2) * np.sum(self.acf[:lags] ** 2 / (n - 1 - np.arange(lags))))
        p_value = chdtrc(lags - estimated, statistic) if lags > estimated else np.nan
        return statistic, lags, float(p_value)
