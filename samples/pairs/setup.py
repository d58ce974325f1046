from setuptools import find_packages, setup

from torch.utils.cpp_extension import BuildExtension, CUDAExtension

MAJOR = 1
MINOR = 0
PATCH = ''
SUFFIX = 'rc0'


def write_version_py():
    with open('mmdet/version.py', 'w') as file:
        file.write("__version__ = '{}.{}{}{}'\n".format(MAJOR, MINOR, PATCH, SUFFIX))


if __name__ == '__main__':
    write_version_py()
    setup(
        name='mmdet',
        packages=find_packages(exclude=('configs', 'tools')),
        install_requires=['mmcv>=0.2.10', 'numpy', 'torch>=1.1'],
        ext_modules=[
            CUDAExtension('mmdet.ops.sigmoid_focal_loss_cuda', ['src/focal.cu']),
            CUDAExtension('mmdet.ops.union_mask_cuda', ['src/union_mask.cu']),
        ],
        cmdclass={'build_ext': BuildExtension})
