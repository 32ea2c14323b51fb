"""The `app` command."""

from pathlib import Path
from typing import Annotated

from typer import Option

from framellm.app.settings import AppSettings
from framellm.cli import options
from framellm.process import prepare_for_models


def app(
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any that is free.")] = AppSettings.port,
    host: Annotated[str, Option(help="Any address but loopback needs --auth or --public.")] = AppSettings.host,
    auth: Annotated[
        str | None, Option(metavar="USER:PASSWORD", envvar="FRAMELLM_AUTH", help="Ask every visitor for these.")
    ] = None,
    public: Annotated[bool, Option("--public", help="Let in anyone who can reach the address.")] = False,
    parser: Annotated[str, Option(help="The parser to offer.")] = AppSettings.parser,
    llm: Annotated[list[str] | None, Option(help="A model, adapter or server URL to offer. Repeatable.")] = None,
    encoder: Annotated[
        str | None, Option(help="The encoder for clustering. [default: the parser]")
    ] = AppSettings.encoder,
    recipe: options.RecipeName = AppSettings.recipe,
    training: Annotated[bool, Option(help="Whether visitors may train.")] = AppSettings.training,
    output: Annotated[Path, Option("--output", "-o", help="The folder for trained adapters.")] = AppSettings.output,
    runtime: options.Runtime = AppSettings.runtime,
    lexicon: options.LexiconPath = None,
) -> None:
    """Serve the app: analyse text, discover frames, browse the lexicon and teach a model."""
    settings = AppSettings(
        host=host,
        port=port,
        auth=auth,
        public=public,
        parser=parser,
        llms=tuple(llm or AppSettings.llms),
        encoder=encoder,
        recipe=recipe,
        training=training,
        output=output,
        runtime=runtime,
        lexicon=lexicon,
    )
    from framellm.app.server import serve

    prepare_for_models()
    serve(settings)
