"""The `pm25` command."""

import typer

app = typer.Typer()
