from setuptools import find_packages, setup

from torch.utils.cpp_extension import BuildExtension, CUDAExtension

MAJOR = 1
MINOR = 1
PATCH = 0


def write_version_py():
    with open("mmdet/version.py", "w") as file:
        version = "{}.{}.{}".format(MAJOR, MINOR, PATCH)
        file.write("__version__ = short_version = {!r}\n".format(version))


def get_version():
    names = {}
    with open("mmdet/version.py") as file:
        exec(file.read(), names)
    return names["__version__"]


def make_cuda_ext(name):
    return CUDAExtension("mmdet.ops." + name, ["mmdet/ops/src/{}.cu".format(name)])


if __name__ == "__main__":
    write_version_py()
    setup(
        name="mmdet",
        version=get_version(),
        packages=find_packages(exclude=("configs", "tools")),
        install_requires=open("requirements/runtime.txt").read().split(),
        ext_modules=[
            make_cuda_ext(name="nms_cpu"),
            make_cuda_ext(name="nms_cuda"),
            make_cuda_ext(name="roi_align_cuda"),
            make_cuda_ext(name="deform_pool_cuda"),
        ],
        cmdclass={"build_ext": BuildExtension},
    )
