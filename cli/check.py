from pathlib import Path

import click


@click.command()
@click.argument("scene_file", metavar="SCENE", type=click.Path(path_type=Path))
@click.option("--converge", is_flag=True, help="Also measure the error against a finer, wider grid.")
def command(scene_file: Path, converge: bool) -> None:
    """Validate a scene or a recipe, and print its size and time."""
    from .. import scenes, sim
    from ..datasets.previews import describe_recipe, is_recipe
    from ..sim.planned.advice import warn_of_unheard_targets

    if is_recipe(scene_file):
        if converge:
            raise click.UsageError("--converge is for one scene, and this is a recipe. Leave it out.")
        click.echo(describe_recipe(scene_file))
        return
    with scenes.opened(scene_file) as scene:
        click.echo(sim.check(scene))
        if isinstance(scene, scenes.Scene):
            warn_of_unheard_targets(scene)
        if converge:
            if not isinstance(scene, scenes.Scene):
                raise scenes.EcholithError("--converge is for the grid of a GPR scene. Leave it out.")
            click.echo(sim.converge(scene))
