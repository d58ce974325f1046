from codemods.shared.own_code import OwnCodeCodemod
from migrate.api import Context, Example, PythonFile, keyword


class PortableCheckpoints(OwnCodeCodemod):
    """With `--stack portable`, let the project's own `torch.load` read checkpoints.

    From torch 2.6 it refuses all but tensors, and checkpoints also hold numpy's numbers and
    mmengine's log history. Importing `mmcv.ops` adds those to torch's list of safe types, and
    leaves the protection on for everything else.
    """

    id = "portable-checkpoints"
    version = "3.0"
    triggers = ("load",)
    examples = (
        Example(
            "import torch\n\nstate = torch.load(path)\n",
            """
            import torch
            import mmcv.ops  # noqa: F401 (lets torch.load read checkpoints)

            state = torch.load(path)
            """,
            stack="portable",
        ),
        Example("import torch\n\nstate = torch.load(path, weights_only=False)\n", stack="portable"),
        Example("import torch\n\nstate = torch.load(path)\n"),
    )

    def run(self, context: Context) -> None:
        if context.stack == "portable":
            super().run(context)

    def visit(self, file: PythonFile, context: Context) -> None:
        calls = [call for call in file.calls("torch.load") if not keyword(call, "weights_only")]
        imported = file.imported()
        if not calls or any(f"{name}.".startswith("mmcv.ops.") for _, name in imported):
            return
        # After an import of torch that the first call can see.
        scope = file.scope_of(calls[0].func)
        statement = next(
            file.statement(alias)
            for alias, name in imported
            if name.partition(".")[0] == "torch" and scope in list(file.ancestors(alias))
        )
        line = "import mmcv.ops  # noqa: F401 (lets torch.load read checkpoints)"
        file.insert_after(statement, line)
