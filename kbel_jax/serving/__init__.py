"""HTTP over a Linker: a page, /link and the Reconciliation API. It needs the `serve` extra."""
