from codemods.checkpoints.signs import RULES, example, is_from_1x
from migrate.api import CheckpointCodemod, Config, Context


class SoftmaxRpnWeights(CheckpointCodemod):
    """Convert the weights of a softmax RPN, which scored background first."""

    id = "checkpoint-softmax-rpn"
    version = "2.5"
    rules = RULES / "softmax_rpn.py"
    reason = (
        "Checkpoints from before mmdet 2.5 have a softmax RPN's two scores the other way round."
    )
    examples = (
        example("dict(type='RPN', rpn_head=dict(loss_cls=dict(use_sigmoid=False)))", True),
        example("dict(type='RPN', rpn_head=dict(loss_cls=dict(use_sigmoid=True)))", False),
    )

    def concerns(self, config: Config, context: Context) -> bool:
        loss = config.find("model.rpn_head.loss_cls")
        is_softmax = isinstance(loss, dict) and not loss.get("use_sigmoid")
        return is_softmax and not is_from_1x(config)
