"""The public API, for writing and testing codemods. Everything else in `migrate` is internal."""

from migrate.checkpoint.codemod import CheckpointCodemod
from migrate.checkpoint.worker.weights import Weights
from migrate.codemod import Codemod, Example, PythonCodemod, TextCodemod
from migrate.config import (
    Config,
    ConfigCodemod,
    Section,
    clone,
    commented,
    derived,
    overlay,
    rename,
    resolved_configs,
    typed_dicts,
)
from migrate.config.environment import Expression
from migrate.config.evaluate import computed_bases
from migrate.config.values import origin_of
from migrate.context import Context
from migrate.errors import MigrateError, UnreadableFile
from migrate.plan import Safety
from migrate.preview import preview
from migrate.project import Project, Shape
from migrate.scan.classes import ClassIndex, ClassInfo
from migrate.scan.origin import Origin, fingerprint
from migrate.schedule import run_codemods
from migrate.source.names import dotted, keyword, last_name
from migrate.source.python import PythonFile
from migrate.symptom import Symptom
from migrate.testing import check_example

__all__ = [
    "CheckpointCodemod",
    "ClassIndex",
    "ClassInfo",
    "Codemod",
    "Config",
    "ConfigCodemod",
    "Context",
    "Example",
    "Expression",
    "MigrateError",
    "Origin",
    "Project",
    "PythonCodemod",
    "PythonFile",
    "Safety",
    "Section",
    "Shape",
    "Symptom",
    "TextCodemod",
    "UnreadableFile",
    "Weights",
    "check_example",
    "clone",
    "commented",
    "computed_bases",
    "derived",
    "dotted",
    "fingerprint",
    "keyword",
    "last_name",
    "origin_of",
    "overlay",
    "preview",
    "rename",
    "resolved_configs",
    "run_codemods",
    "typed_dicts",
]
