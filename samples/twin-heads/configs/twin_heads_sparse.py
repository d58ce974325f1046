_base_ = "./twin_heads.py"
# the first picture has no squares
data = dict(train=dict(empty=[0]))
work_dir = "./work_dirs/twin_heads_sparse"
