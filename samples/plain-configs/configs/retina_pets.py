_base_ = ['_base_/retina.py', '_base_/pets.py', '_base_/schedule.py']
