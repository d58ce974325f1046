dataset_type = 'SquaresDataset'
data = dict(
    samples_per_gpu=2,
    workers_per_gpu=0,  # the pictures are drawn on the fly
    train=dict(type=dataset_type, size=8),
    val=dict(type=dataset_type, size=4, seed=100, samples_per_gpu=2),
    test=dict(type=dataset_type, size=3, seed=200))
evaluation = dict(interval=1, metric='error', save_best='error', rule='less')
