"""Charts as Vega-Lite specifications, and the pages that hold them."""
