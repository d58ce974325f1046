from codemods.to_3.mmcv_imports import MmcvImports
from migrate.api import Example, Safety, Shape


class MmcvNames(MmcvImports):
    """Point every mmcv name that mmcv 2 dropped at its successor.

    Most went to mmengine. Where there is no successor, or it would change the numbers, the name
    comes from a support module that is written into the project. The few that are left become
    stand-ins, which fail when they are used and not when their module is imported.
    """

    id = "mmcv-names"
    version = "3.0"
    shapes = (Shape.FORK,)
    examples = (
        Example(
            """
            import mmcv
            from mmcv.cnn import ConvModule, xavier_init
            from mmcv.parallel import DataContainer as DC


            def read(path):
                from mmcv.runner import get_dist_info
                return mmcv.load(path), mmcv.runner.obj_from_dict
            """,
            """
            import mmengine
            from mmcv.cnn import ConvModule
            from mmengine.model import xavier_init

            from mmdet.compat.containers import DataContainer as DC
            from mmdet.compat.registry import obj_from_dict


            def read(path):
                from mmengine.dist import get_dist_info
                return mmengine.load(path), obj_from_dict
            """,
        ),
        Example(
            """
            from mmcv.runner import WandbLoggerHook


            class Images(WandbLoggerHook):
                pass
            """,
            """
            from mmdet.compat.removed import removed

            WandbLoggerHook = removed('mmcv.runner.WandbLoggerHook')


            class Images(WandbLoggerHook):
                pass
            """,
            findings=(Safety.MANUAL,),
        ),
        Example(
            """
            import os

            try:
                from mmcv.onnx.symbolic import register_extra_symbolics
            except ModuleNotFoundError:
                raise NotImplementedError('please update mmcv')
            """,
            """
            import os

            from mmdet.compat.removed import removed

            register_extra_symbolics = removed('mmcv.onnx.symbolic.register_extra_symbolics')
            """,
            findings=(Safety.MANUAL,),
        ),
        Example("from mmcv.runner import Hook\n", path="mmcv/__init__.py"),
        Example("import mmcv\n\nimage = mmcv.imread('a.jpg')\n"),
    )
