"""Stock `get_targets` gave the numbers of positives and negatives; now it gives `avg_factor`."""

import ast
from collections.abc import Iterator

from codemods.to_3.native.callees import converted_calls
from codemods.to_3.native.parts import Parts, stock_member
from codemods.to_3.native.protocols import Obstacle
from codemods.to_3.native.variables import Variables
from migrate.api import PythonFile, dotted

#: Where the two numbers stood, and how many results there were at least.
_PLACES = {
    "mmdet.AnchorHead": (4, 6),
    "mmdet.ATSSHead": (5, 7),
    "mmdet.GFLHead": (5, 7),
    "mmdet.RepPointsHead": (5, 7),
    "mmdet.SABLRetinaHead": (6, 8),
    "mmdet.YOLOFHead": (2, 7),
}
_WITH_SAMPLING = ("mmdet.AnchorHead", "mmdet.RepPointsHead", "mmdet.SABLRetinaHead")
_SINGLE = "_get_targets_single"
_WITH_SAMPLING_RESULT = ("mmdet.ATSSHead", "mmdet.GFLHead")
_NEGATIVES = "sum(res.num_neg for res in self._raw_positive_infos['sampling_results'])"


def return_one_count(file: PythonFile, parts: Parts) -> None:
    """From a head's own `get_targets`, if it is the stock loss that calls it."""
    for part, method in parts.methods(file):
        stock = stock_member("v2", part.stock("v2"), "get_targets")
        if method.name != "get_targets" or part.owner("loss") or not stock:
            continue
        place, length = _PLACES.get(stock[0], (0, 0))
        for results in file.nodes(ast.Tuple, method):
            if length and len(results.elts) == length and isinstance(results.ctx, ast.Load):
                pair = results.elts[place : place + 2]
                count, negatives = map(file.code, pair)
                if stock[0] in _WITH_SAMPLING:
                    count = f"{count} + {negatives} if self.sampling else {count}"
                file.splice(file.span(pair[0])[0], file.span(pair[1])[1], count)


def convert_counts(file: PythonFile, parts: Parts) -> None:
    for part, method in parts.methods(file):
        variables = Variables(file, part, method)
        _return_sampling_result(variables)
        for use in converted_calls(variables):
            stock = use.conversion.stock or ""
            if use.conversion.name == _SINGLE and stock in _WITH_SAMPLING_RESULT:
                for names in _unpackings(variables, use.call):
                    end = file.span(names[-1])[1]
                    file.splice(end, end, ", _")
            if use.conversion.name != "get_targets" or stock not in _PLACES:
                continue
            targets = list(_unpackings(variables, use.call))
            if not targets and method.name != use.method.attr:
                raise Obstacle(f"{method.name} hands on the results of {use.method.attr} whole")
            for names in targets:
                _merge(variables, names, stock)


def _return_sampling_result(variables: Variables) -> None:
    """Their `get_targets` now counts by it."""
    file, part, conversion = variables.file, variables.part, variables.conversion
    caller = stock_member("v2", part.stock("v2"), "get_targets")
    if not (conversion and conversion.name == _SINGLE and caller) or part.owner("get_targets"):
        return
    sampled = [file.statement(one) for one in file.calls_named("sample", within=variables.method)]
    match variables.method.body[-1], sampled:
        case ast.Return(ast.Tuple([*_, last])), [ast.Assign([ast.Name(name)])] if (
            caller[0] in _WITH_SAMPLING_RESULT
        ):
            file.splice(file.span(last)[1], file.span(last)[1], f", {name}")


def _unpackings(variables: Variables, call: ast.Call) -> Iterator[list[ast.expr]]:
    for statement in variables.file.nodes(ast.Assign, variables.method):
        target = statement.targets[0]
        if isinstance(target, ast.Tuple | ast.List) and variables.value(statement.value) is call:
            yield target.elts


def _merge(variables: Variables, names: list[ast.expr], stock: str) -> None:
    file, (place, length) = variables.file, _PLACES[stock]
    stars = [index for index, one in enumerate(names) if isinstance(one, ast.Starred)]
    place -= length - len(names) if stars and stars[0] <= place else 0
    pair = names[place : place + 2] if place >= 0 else []
    if len(pair) < 2 or not all(isinstance(one, ast.Name) for one in pair):
        raise Obstacle(f"{variables.method.name} takes the results of get_targets apart unusually")
    positives, negatives = (dotted(one) or "" for one in pair)
    name = next(filter(variables.is_free, ("avg_factor", "num_samples")), positives)
    name = name if positives != "_" else positives
    file.splice(file.span(pair[0])[0], file.span(pair[1])[1], name)
    merged: set[ast.AST] = set(pair)
    for total in file.nodes(ast.BinOp, variables.method):
        if isinstance(total.op, ast.Add) and {dotted(total.left), dotted(total.right)} == {
            positives,
            negatives,
        }:
            choice = file.parent(total)
            is_choice = isinstance(choice, ast.IfExp) and dotted(choice.orelse) == positives
            whole = choice if isinstance(choice, ast.IfExp) and is_choice else total
            file.replace(whole, name)
            merged |= set(ast.walk(whole))
    for use in (one for one in variables.uses(positives) if one not in merged):
        file.replace(use, name)
    reads = [one for one in variables.uses(negatives) if isinstance(one.ctx, ast.Load)]
    if {*reads} - merged:
        if stock != "mmdet.AnchorHead":
            raise Obstacle(f"{variables.method.name} needs the number of negatives")
        file.insert_after(file.statement(pair[1]), f"{negatives} = {_NEGATIVES}")
