from kbel_jax.cli.main import program

raise SystemExit(program())
