"""Which phases a project goes through, and as what. Chosen once, from the scan."""

from dataclasses import replace

from packaging.version import Version

from codemods import catalog
from codemods.to_3.carry.choice import Carrying, carried_folder, carried_release, what_to_carry
from codemods.to_3.plugin_code import is_old
from migrate.api import Context, Shape
from migrate.errors import UsageError
from migrate.schedule import Route, Stage


def choose_route(scan: Context, chosen: set[str]) -> Route:
    if scan.native and scan.project.shape is Shape.FORK:
        raise UsageError("a fork keeps its own heads; `migrate extract --native` rewrites them")
    hops = {2: [Stage(scan.project, catalog.TO_2)]}
    if scan.target > 2:
        hops[3] = _to_3(scan, chosen)
    else:
        hops[2].append(Stage(scan.project, (catalog.BACKBONES, catalog.RELEASE)))
    return Route(hops, catalog.LEFTOVERS, frozenset(one.id for one in catalog.CODEMODS))


def _to_3(scan: Context, chosen: set[str]) -> list[Stage]:
    project = scan.project
    stages = [Stage(project, (catalog.CARRY,))]

    carries = chosen.issuperset(one.id for one in catalog.CARRY.codemods)
    carrying = scan.fact(what_to_carry) if carries else None
    if carrying:
        folder, release = carried_folder(scan), Version(scan.fact(carried_release).version)
        copy = replace(project, shape=Shape.FORK, origin=release, scope=folder)
        if carrying is Carrying.EVERYTHING:
            project = replace(project, shape=Shape.FORK, package_path=folder)
            stages.append(
                Stage(replace(project, origin=release), (*catalog.CODE_2, catalog.CONFIGS_2))
            )
        else:
            # In a fork, the copy makes the second hop together with the fork's own code.
            second_hop = (catalog.FORK_CODE,) if carrying is Carrying.MODELS else ()
            stages.append(Stage(copy, (*catalog.CODE_2, *second_hop)))
        stages.append(Stage(project, (catalog.RECOMPUTATION,)))
    # A script that starts its own ranks does the work of a fork's tools.
    if project.shape is Shape.PLUGIN:
        launchers = (replace(project, shape=Shape.FORK, scope=path) for path in _launchers(scan))
        stages += [Stage(script, (catalog.DEVICES,)) for script in launchers]
    return [*stages, Stage(project, catalog.TO_3)]


def _launchers(scan: Context) -> list[str]:
    files = (file for file in scan.python_files("init_dist") if scan.selected(file.path))
    return [file.path for file in files if file.mentions("init_dist") and is_old(scan, file)]
