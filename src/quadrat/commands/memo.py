"""`quadrat memo`"""

from dataclasses import asdict

import typer

import quadrat
from quadrat.commands import options, output

app = typer.Typer(help="Show or clear the results that are kept on disk to speed later runs.", no_args_is_help=True)


@app.command()
def show(as_json: options.AsJson = False) -> None:
    """Show where the results are, and how much room they take."""
    _present(quadrat.show_memo(), as_json)


@app.command()
def clear(as_json: options.AsJson = False) -> None:
    """Delete the results. Only time is lost."""
    _present(quadrat.clear_memo(), as_json)


def _present(memo: quadrat.Memo, as_json: bool) -> None:
    if as_json:
        output.print_json(asdict(memo))
        return
    output.print_fields(
        {
            "folder": memo.path,
            "results": f"{memo.results:,}",
            "size": f"{memo.bytes / 1e6:,.1f} MB of {memo.limit / 1e6:,.0f} MB",
            "in use": "yes" if memo.enabled else "no, since QUADRAT_MEMO is off",
        }
    )
