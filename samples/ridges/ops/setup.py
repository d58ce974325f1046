from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CppExtension

setup(
    name='trail_ext',
    ext_modules=[
        CppExtension(
            'trail_ext', ['src/trail.cpp'],
            extra_compile_args=['-std=c++11', '-O0', '-g0']),
    ],
    cmdclass={'build_ext': BuildExtension})
