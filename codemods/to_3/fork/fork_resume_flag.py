from codemods.to_3.resume_flag import split_resume_from
from migrate.api import Context, Example, PythonCodemod, PythonFile, Shape


class ResumeFlag(PythonCodemod):
    """Turn `cfg.resume_from` in a fork's code into `cfg.load_from` with `cfg.resume`.

    mmengine has one key for the checkpoint, and a flag for whether to continue from it.
    """

    id = "fork-resume-flag"
    version = "3.0"
    shapes = (Shape.FORK,)
    triggers = ("resume_from",)
    examples = (
        Example(
            """
            if args.resume_from is not None:
                cfg.resume_from = args.resume_from
            if cfg.resume_from:
                runner.resume(cfg.resume_from)
            """,
            """
            if args.resume_from:
                cfg.load_from, cfg.resume = args.resume_from, True
            if cfg.resume:
                runner.resume(cfg.load_from)
            """,
        ),
        Example(
            "cfg.resume_from = args.resume_from\nprint(cfg.get('resume_from'))\n",
            """
            cfg.resume = bool(args.resume_from)
            cfg.load_from = args.resume_from or cfg.get('load_from')
            print((cfg.load_from if cfg.get('resume') else None))
            """,
        ),
        Example("print(args.resume_from)\n"),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        split_resume_from(file, context)
