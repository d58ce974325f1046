"""Transformer layers were chosen from a registry and ordered in the config; now they are fixed."""

from typing import Any

from codemods.to_3.config_helpers import as_list, drop, insert_after, picked
from migrate.api import Config, Safety, clone, rename

Part = dict[str, Any]
ENCODER = ("self_attn", "norm", "ffn", "norm")
DECODER = ("self_attn", "norm", "cross_attn", "norm", "ffn", "norm")
CROSS_FIRST_DECODER = ("cross_attn", "norm", "self_attn", "norm", "ffn", "norm")
_FFN_SHORTHANDS = dict(
    feedforward_channels="feedforward_channels", ffn_drop="ffn_dropout", num_fcs="ffn_num_fcs"
)


def convert_stack(config: Config, stack: Any, order: tuple[str, ...]) -> None:
    """Respell an encoder or a decoder whose 3.x class does its operations in `order`."""
    if not isinstance(stack, dict) or "transformerlayers" not in stack:
        return
    layer = as_list(stack["transformerlayers"])[0]
    uniform = all(one == layer for one in as_list(stack["transformerlayers"]))
    if not uniform or tuple(layer.get("operation_order", ())) != order:
        config.report(
            Safety.MANUAL,
            layer,
            f"every layer of this stack is now alike, with the order {', '.join(order)}",
            "subclass the 3.x layer to keep another arrangement",
        )
    stack.pop("type", None)
    rename(stack, "transformerlayers", "layer_cfg")
    stack["layer_cfg"] = layer

    written = [name for name in layer.get("operation_order", order) if name.endswith("_attn")]
    given = as_list(layer.get("attn_cfgs"))
    attentions = given if len(given) > 1 else [clone(one) for one in given * len(written)]
    for name, attention in reversed(list(zip(written, attentions, strict=False))):
        attention.pop("type", None)
        attention["batch_first"] = True
        insert_after(layer, "attn_cfgs", f"{name}_cfg", attention)
    width = attentions[0].get("embed_dims", 256) if attentions else 256
    ffn = as_list(layer.get("ffn_cfgs") or dict(embed_dims=width))[0]
    ffn.pop("type", None)
    ffn.setdefault("embed_dims", width)
    ffn.update(picked(layer, **_FFN_SHORTHANDS))
    rename(layer, "ffn_cfgs", "ffn_cfg")
    layer["ffn_cfg"] = ffn
    # The decoder layer took an `act_cfg` and never used it.
    drop(layer, "type", "attn_cfgs", "operation_order", "batch_first", "act_cfg")
    drop(layer, *_FFN_SHORTHANDS.values())


def convert_encoding(config: Config, part: Part) -> None:
    encoding = part.get("positional_encoding")
    if not isinstance(encoding, dict):
        return
    if encoding.get("type", "SinePositionalEncoding") == "SinePositionalEncoding":
        encoding.pop("type", None)
    else:
        message = "3.x builds only the sine positional encoding here"
        config.report(Safety.MANUAL, encoding, message, "subclass the model to use another")
