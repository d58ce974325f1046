_base_ = './retina_pets.py'

classes = ('cat', 'dog')
data = dict(
    train=dict(
        _delete_=True,
        type='RepeatDataset',
        times=2,
        dataset=dict(
            type='VOCDataset',
            classes=classes,
            min_size=12,
            ann_file=['VOC2007/all.txt', 'VOC2012/all.txt'],
            img_prefix=['VOC2007/', 'VOC2012/'],
            pipeline={{_base_.train_pipeline}})),
    val=dict(
        type='VOCDataset', ann_file='VOC2007/all.txt', img_prefix='VOC2007/'),
    test=dict(
        type='VOCDataset', ann_file='VOC2012/all.txt', img_prefix='VOC2012/'))
evaluation = dict(metric='mAP', save_best='mAP')
