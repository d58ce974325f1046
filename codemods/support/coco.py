"""pycocotools' COCO, with the snake-case names of the discontinued mmpycocotools."""

from typing import Any, List, Optional

from pycocotools import coco


class COCO(coco.COCO):
    @property
    def img_ann_map(self) -> Any:
        return self.imgToAnns

    @property
    def cat_img_map(self) -> Any:
        return self.catToImgs

    def get_ann_ids(
        self,
        img_ids: Any = (),
        cat_ids: Any = (),
        area_rng: Any = (),
        iscrowd: Optional[bool] = None,
    ) -> List[int]:
        return self.getAnnIds(img_ids, cat_ids, area_rng, iscrowd)

    def get_cat_ids(self, cat_names: Any = (), sup_names: Any = (), cat_ids: Any = ()) -> List[int]:
        return self.getCatIds(cat_names, sup_names, cat_ids)

    def get_img_ids(self, img_ids: Any = (), cat_ids: Any = ()) -> List[int]:
        return self.getImgIds(img_ids, cat_ids)

    def load_anns(self, ids: Any) -> List[Any]:
        return self.loadAnns(ids)

    def load_cats(self, ids: Any) -> List[Any]:
        return self.loadCats(ids)

    def load_imgs(self, ids: Any) -> List[Any]:
        return self.loadImgs(ids)
