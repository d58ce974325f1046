"""Up to 2.11, building a detector also initialised it, so scripts did not."""

import ast

from migrate.api import PythonFile


def initialise_built_models(file: PythonFile) -> None:
    trains = file.calls_named("train_detector", "backward")
    is_due = trains and not file.calls_named("init_weights")
    for call in file.calls_named("build_detector") if is_due else ():
        if isinstance(statement := file.parent(call), ast.Assign):
            file.insert_after(statement, f"{file.code(statement.targets[0])}.init_weights()")
