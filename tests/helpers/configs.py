"""Running an ad hoc config codemod on a few files."""

from packaging.version import Version

from migrate.api import ConfigCodemod, Context, Project, Shape, run_codemods
from migrate.config import review_configs
from migrate.workspace import Workspace
from migrate.workspace.files import list_files
from tests.helpers.projects import write_tree


def codemod(name, rewrite):
    members = dict(id=name, version="3.0", rewrite=lambda self, config, _: rewrite(config))
    return type("AdHoc", (ConfigCodemod,), members)()


def edit(folder, files, *rewrites, review=True):
    """The context after the run, with the config differences in `.changes`."""
    write_tree(folder, {f"configs/{name}": text for name, text in files.items()})
    project = Project(folder, Shape.CONFIGS, Version("2.28"), 2)
    context = Context(project, Workspace(folder, list_files(folder)), 3, "official")
    run_codemods([codemod(f"step{n}", one) for n, one in enumerate(rewrites)], context)
    context.changes = review_configs(context) if review else []
    return context
