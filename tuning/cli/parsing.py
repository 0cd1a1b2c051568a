"""A command that takes every option as it was meant."""

from collections import Counter

import typer
from typer.core import TyperCommand

from params.errors import InputError, without_passwords


class StrictCommand(TyperCommand):
    """Left to itself, the parser keeps only the last value of a repeated option, and quotes passwords back."""

    def parse_args(self, ctx: typer.Context, args: list[str]) -> list[str]:  # type: ignore[override]
        _, extra, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(given).items():
            if count > 1 and not option.multiple and not getattr(option, "is_flag", False):
                raise InputError(
                    f"{' / '.join(option.opts)} takes one value, and was given {count} times. Give it once."
                )
        if extra:
            ctx.fail(f"Got unexpected extra argument ({without_passwords(' '.join(extra))})")
        return super().parse_args(ctx, args)
