"""`--native` on heads as different authors write them. The numbers are in test_extract.py."""

import ast
import random
import re
from textwrap import dedent, indent

import pytest

from codemods.to_3.native.choice import choose_native
from codemods.to_3.native.native_interfaces import NativeInterfaces
from migrate.api import Example
from migrate.testing import run_on
from tests.helpers.projects import FIXTURES, SAMPLES, copy_sample, migrate

HEADER = """\
import torch
from mmdet.core import build_sampler, multi_apply
from mmdet.models import HEADS, {0}


@HEADS.register_module()
class Mine({0}):
"""


def run(text, origin=None, **files):
    example = Example("", path="mine.py", origin=origin, native=True)
    return run_on(NativeInterfaces(), example, {"mine.py": text, **files})


def head(parent, body):
    return HEADER.format(parent) + indent(dedent(body).lstrip("\n"), "    ")


def rewritten(parent, body, **files):
    """On one line, as Python would write it."""
    context = run(head(parent, body), **files)
    assert not context.record.failed
    assert context.scan.fact(choose_native).refused == {}
    return re.sub(r"\s+", " ", ast.unparse(ast.parse(context.read("mine.py"))))


def config(assigner):
    model = (
        f"type='X', bbox_head=dict(type='Mine'), train_cfg=dict(assigner=dict(type='{assigner}'))"
    )
    return {"configs/a.py": f"model = dict({model})\n"}


@pytest.mark.parametrize(
    "call",
    [
        "super().loss(scores, deltas, gt_bboxes, gt_labels, img_metas)",
        "super(Mine, self).loss(scores, deltas, gt_bboxes, gt_labels, img_metas)",
        "RetinaHead.loss(self, scores, deltas, gt_bboxes, gt_labels, img_metas)",
        "super().loss(*(scores, deltas), gt_bboxes, gt_labels, img_metas)",
    ],
)
def test_untouched_annotations_are_handed_on_whole(call):
    body = f"def loss(self, scores, deltas, gt_bboxes, gt_labels, img_metas):\n    return {call}\n"
    text = rewritten("RetinaHead", body)
    assert re.search(r"\.loss_by_feat\(.*deltas\)?, batch_gt_instances, batch_img_metas\)", text)
    assert "gt_bboxes" not in text


def test_changed_annotations_are_packed_anew():
    text = rewritten(
        "RetinaHead",
        """
        def loss(self, scores, deltas, gt_bboxes, gt_labels, img_metas):
            gt_bboxes = [one * 2 for one in gt_bboxes]
            return super().loss(scores, deltas, gt_labels=gt_labels, gt_bboxes=gt_bboxes,
                                img_metas=img_metas)
        """,
    )
    assert "gt_bboxes = [gt.bboxes for gt in batch_gt_instances]" in text
    assert "labels=labels) for bboxes, labels in zip(gt_bboxes, gt_labels)]" in text


def test_stock_code_can_pass_by_name_what_it_now_passes_by_name():
    text = rewritten(
        "RetinaHead",
        """
        def loss_single(self, score, delta, anchors, a, b, c, d, num_total_samples):
            return score / num_total_samples

        def _get_bboxes_single(self, scores, deltas, anchors, img_shape, scale_factor, cfg,
                               rescale=True):
            return nms(scores, anchors, scale_factor)
        """,
    )
    assert "c, d, avg_factor): return score / avg_factor" in text
    names = "cls_score_list, bbox_pred_list, score_factor_list, mlvl_priors, img_meta, cfg"
    assert f"_predict_by_feat_single(self, {names}, rescale=True, with_nms=None)" in text
    assert "scale_factor = np.tile(img_meta['scale_factor'], 2)" in text
    assert "det_bboxes, det_labels = nms(cls_score_list, mlvl_priors, scale_factor)" in text


@pytest.mark.parametrize(
    ("assigner", "expected"),
    [
        (
            "ATSSAssigner",
            "assign(pred_instances, second, gt_instances)",
        ),
        ("UniformAssigner", "InstanceData(decoder_priors=first, priors=second)"),
    ],
)
def test_the_config_says_what_the_arguments_of_an_assigner_are(assigner, expected):
    body = """
        def _get_targets_single(self, first, second, gt_bboxes, gt_labels):
            result = self.assigner.assign(first, second, gt_bboxes, None, gt_labels)
        """
    assert expected in rewritten("AnchorFreeHead", body, **config(assigner))


def test_an_override_gives_the_sampling_result_that_its_stock_caller_counts_by():
    body = """
        def _get_target_single(self, anchors, flags, levels, gt_bboxes, gt_bboxes_ignore,
                               gt_labels, img_meta, label_channels=1, unmap_outputs=True):
            chosen = self.sampler.sample(assigned(anchors), anchors, gt_bboxes)
            return (anchors, 1, 2, 3, 4, chosen.pos_inds, chosen.neg_inds)
        """
    assert "chosen.neg_inds, chosen)" in rewritten("ATSSHead", body)


def test_a_mask_head_with_a_loss_of_its_own_still_has_it_called():
    text = rewritten("FCNMaskHead", "def loss(self, masks, targets, labels):\n    return {}\n")
    assert "def loss_and_target(" in text
    assert "self.loss(mask_preds, targets, labels)" in text


@pytest.mark.parametrize(
    ("parent", "override", "expected"),
    [
        ("FCOSHead", "", "self.prior_generator.grid_priors(sizes, dtype, device)"),
        ("AnchorFreeHead", "self._grid(*level)", "def get_points("),
    ],
)
def test_an_early_anchor_free_head_still_gets_its_points(parent, override, expected):
    body = "def forward(self, sizes):\n    return self.get_points(sizes, dtype, device)\n"
    if override:
        body += "\ndef _get_points_single(self, *level):\n"
        body += "    return super()._get_points_single(*level)\n"
    text = rewritten(parent, body, origin="2.10")
    assert expected in text
    assert override in text


def test_what_3x_never_calls_goes_with_a_finding():
    body = """
        def aug_test(self, feats):
            return self._merged(feats)

        def _merged(self, feats):
            return self._shared(feats)

        def _shared(self, feats):
            return feats

        def forward(self, feats):
            return self._shared(feats)
        """
    context = run(head("RetinaHead", body))
    assert re.findall(r"def (\w+)", context.read("mine.py")) == ["_shared", "forward"]
    assert any("loses aug_test, _merged" in one.message for one in context.located_findings())


@pytest.mark.parametrize(
    ("parent", "body", "why"),
    [
        ("RetinaHead", "def loss(self, *arguments, one):\n    pass\n", "which parameters of loss"),
        ("RetinaHead", "def _bbox_post_process(self, a):\n    pass\n", "now gets decoded boxes"),
        ("FCOSHead", "def forward(self, x):\n    self.get_points(x)\n", "uses get_points"),
        ("StandardRoIHead", "def simple_test_mask(self):\n    pass\n", "would never call"),
        (
            "RetinaHead",
            "def best(self, x, img_metas):\n    a, b = self.get_bboxes(x, x, None, img_metas)\n",
            "takes detections apart",
        ),
    ],
)
def test_a_file_is_rewritten_whole_or_not_at_all(parent, body, why):
    context = run(text := head(parent, body))
    assert why in context.scan.fact(choose_native).refused["mine.py"]
    assert context.read("mine.py") == text


@pytest.mark.parametrize("seed", range(4))
def test_comments_and_the_names_of_locals_change_nothing(seed):
    text = (FIXTURES / "rim/mmdet/models/dense_heads/rim_head.py").read_text()
    text = text.replace("..builder", "mmdet.models").replace(".retina_head", "mmdet.models")
    chance = random.Random(seed)
    names = chance.sample(["targets", "num_pos", "num_neg", "count", "meta", "gaps", "flags"], 3)
    varied = re.sub(rf"(?<![.'])\b({'|'.join(names)})\b", r"\1_other", text)
    lines = [
        f"{one}  # self.loss(gt_bboxes)"
        if one.endswith(")") and chance.random() < 0.4 and "list[" not in one
        else one
        for one in varied.split("\n")
    ]
    results = (run(one).read("mine.py") for one in (text, "\n".join(lines)))
    plain, other = (ast.dump(ast.parse(one.replace("_other", ""))) for one in results)
    assert "loss_by_feat" in plain
    assert plain == other


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--native", "--to", "2"), "--native needs --to 3"),
        (("--python", "python3", "--old-python", "python3"), "need --native"),
        (("--native", "--python", "python3"), "go together"),
    ],
)
def test_wrong_options_are_refused(options, message):
    result = migrate("upgrade", SAMPLES / "sharp-head", *options)
    assert (result.exit_code, message in result.output) == (2, True)


def test_a_fork_is_sent_to_extract(tmp_path):
    result = migrate("upgrade", copy_sample("glimpse", tmp_path), "--native")
    assert (result.exit_code, "migrate extract --native" in result.output) == (2, True)


@pytest.mark.parametrize(
    "refusal", ["assert ignored is None", "if ignored is not None: raise NotImplementedError"]
)
def test_code_that_refuses_ignored_boxes_gets_none(refusal):
    text = rewritten(
        "RetinaHead",
        f"""
        def loss(self, scores, deltas, gt_bboxes, gt_labels, img_metas, gt_bboxes_ignore=None):
            {refusal}
            return super().loss(scores, deltas, gt_bboxes, gt_labels, img_metas, ignored)
        """.replace("ignored", "gt_bboxes_ignore"),
    )
    assert text.endswith(
        "=None): return super().loss_by_feat(scores, deltas, batch_gt_instances, batch_img_metas)"
    )


@pytest.mark.parametrize(
    ("parent", "results", "returned"),
    [
        (
            "RetinaHead",
            "a, b, c, d",
            "hits + misses if not isinstance(self.sampler, PseudoSampler)",
        ),
        ("ATSSHead", "a, b, c, d, e", "hits)"),
    ],
)
def test_own_targets_give_the_stock_loss_one_count(parent, results, returned):
    body = f"""
        def get_targets(self, anchors, flags, gt_bboxes_list, img_metas, **options):
            {results}, hits, misses = match(anchors, gt_bboxes_list)
            return {results}, hits, misses
        """
    assert f"return ({results}, {returned}" in rewritten(parent, body)
    with_loss = f"""{body}
        def loss(self, scores, gt_bboxes, gt_labels, img_metas):
            return add_up(self.get_targets(scores, None, gt_bboxes, img_metas))
        """
    assert f"return ({results}, hits, misses)" in rewritten(parent, with_loss)


def test_a_head_that_matches_by_regions_is_not_rewritten():
    body = "def loss(self, x, gt_bboxes, gt_labels, img_metas):\n    return {}\n"
    context = run(head("RetinaHead", body), **config("RegionAssigner"))
    assert "RegionAssigner" in context.scan.fact(choose_native).refused["mine.py"]
