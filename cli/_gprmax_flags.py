"""What to do in place of the flags of gprMax 3 and 4 that `simulate` lacks."""

import click

REMEDIES = {
    ("-mpi", "--mpi", "--mpi-no-spawn", "--taskfarm", "-t", "-task"): (
        "Leave it out: every core is used. For several machines, share the traces with -i and -n."
    ),
    ("-opencl", "-metal"): "Leave it out, or give -gpu for an NVIDIA GPU.",
    ("--write-processed",): "`echolith convert MODEL.in scene.yaml` writes the model as it was read.",
    ("-benchmark",): "Time the command with each number of --threads.",
    ("--opt-taguchi",): "To fit a scene's numbers to data, use `echolith invert --start`.",
    ("--show-progress-bars", "--log-level", "--log-file", "--log-all-ranks"): (
        "Leave it out: progress and warnings go to standard error."
    ),
}


class Simulate(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        for flags, remedy in REMEDIES.items():
            for flag in filter(args.__contains__, flags):
                raise click.UsageError(f"{flag} is gprMax's own. {remedy}", ctx)
        return super().parse_args(ctx, args)
