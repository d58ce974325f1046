"""Many configs through one start of each interpreter, which costs more than a config does."""

from codemods.verify.compare.config import check_config
from codemods.verify.measure import Side
from codemods.verify.stack import Stack
from codemods.verify.tree import Tree
from migrate.interpreter import Interpreter
from migrate.verify.checks import Status
from migrate.verify.copies import copy_project


def side(runtime, project, scratch, is_old):
    tree = Tree(copy_project(project, scratch / ("old" if is_old else "new"), {}))
    return Side(tree, Stack.survey(Interpreter(runtime.python)), is_old)


def verdicts(tree, config, old, new):
    return {one.name: one.verdict for one in check_config(tree, config, old, new)}


def alarms(found):
    return {k: v for k, v in found.items() if v.status in (Status.DIFFERENT, Status.FAILED)}
