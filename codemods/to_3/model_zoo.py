"""Pointing a copy of mmcv's checkpoint loader at the address lists that mmengine ships."""

import ast

from migrate.api import PythonFile

LISTS = {
    "open_mmlab.json": "openmmlab.json",
    "mmcls.json": "mmcls.json",
    "deprecated.json": "deprecated.json",
}


def follow_model_zoo(file: PythonFile) -> None:
    for folder in file.references("mmcv.__path__"):
        statement = file.statement(folder)
        for text in file.nodes(ast.Constant, statement):
            directory, _, name = str(text.value).partition("/")
            if directory == "model_zoo" and name in LISTS:
                file.replace(folder, f"{file.require('mmengine')}.__path__")
                file.replace(text, file.style.adapt(f"'hub/{LISTS[name]}'"))
    for function in file.tree.body:
        is_copy = getattr(function, "name", "") == "get_torchvision_models"
        if is_copy and any(n.value == "model_urls" for n in file.nodes(ast.Constant, function)):
            imports = [one for one in file.tree.body if isinstance(one, ast.Import)]
            last = [one for one in imports if one.lineno < function.lineno][-1:]
            code = "from mmengine.runner import get_torchvision_models"
            if last:
                file.remove(function)
                file.insert_after(last[0], code)
            else:
                file.replace_statement(function, code)
