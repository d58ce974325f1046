"""The C++ and CUDA sources that a project still builds."""

from codemods.to_2.operators.cpp import HEADERS, UNITS, CppFile
from codemods.to_2.operators.extensions import is_generated, source_text
from codemods.to_2.operators.porting import ported, unported
from migrate.api import Codemod, Context, Example, Safety, Shape


class KernelSources(Codemod):
    """Port C++ and CUDA sources to the API of torch 1.13 and later.

    THC and `AT_CHECK` are gone, and dispatch no longer takes `.type()`. The arithmetic is not
    touched. What has no plain successor, such as `THCudaTensor`, is a finding.
    """

    id = "kernel-sources"
    version = "2.x"
    shapes = (Shape.FORK, Shape.PLUGIN)
    examples = (
        Example(
            path="src/warp.cu",
            before="""
            #include <ATen/ATen.h>
            #include <THC/THC.h>

            #define CHECK_CUDA(x) AT_CHECK(x.type().is_cuda(), #x, " is not on a GPU")

            void warp(at::Tensor x) {
              THCState *state = at::globalContext().lazyInitCUDA();
              void *spare = THCudaMalloc(state, 64);
              AT_DISPATCH_FLOATING_TYPES(x.type(), "warp", [&] {
                shift<<<THCCeilDiv(x.numel(), 512L), 512>>>(x.data<scalar_t>(), spare);
              });
              THCudaCheck(cudaGetLastError());  // AT_CHECK would not do
            }
            """,
            after="""
            #include <ATen/ATen.h>
            #include <ATen/cuda/CUDAContext.h>
            #include <ATen/ceil_div.h>
            #include <c10/cuda/CUDACachingAllocator.h>

            #define CHECK_CUDA(x) TORCH_CHECK(x.is_cuda(), #x, " is not on a GPU")

            void warp(at::Tensor x) {
              void *spare = c10::cuda::CUDACachingAllocator::raw_alloc(64);
              AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "warp", [&] {
                shift<<<at::ceil_div(x.numel(), 512L), 512>>>(x.data_ptr<scalar_t>(), spare);
              });
              C10_CUDA_CHECK(cudaGetLastError());  // AT_CHECK would not do
            }
            """,
        ),
        Example(
            "#include <ATen/ATen.h>\nint warp(THCudaTensor *x);\n",
            path="src/warp.h",
            findings=(Safety.MANUAL,),
        ),
        Example("int *p = grid.data<int>();\n", path="demo/grid.cpp"),
    )

    def run(self, context: Context) -> None:
        paths = context.matching(*(f"*{ending}" for ending in (*UNITS, *HEADERS)))
        written = (one for one in paths if context.selected(one) and not is_generated(context, one))
        files = {path: CppFile(context.read(path) or "") for path in written}
        for path in _for_torch(files):
            with context.guarding(path):
                context.write(path, text := ported(source_text(context, path)))
                file = CppFile(text)
                if left := unported(file):
                    names = ", ".join(dict.fromkeys(token.text for token in left))
                    message = f"torch no longer has {names}, so this does not compile"
                    fix = "write it with at::Tensor and the functions of ATen"
                    context.report(Safety.MANUAL, path, file.line(left[0].start), message, fix)


def _for_torch(files: dict[str, CppFile]) -> list[str]:
    """Those that use torch's headers or namespaces; `.data<T>()` may be anybody's in the others."""
    return [
        path
        for path, file in files.items()
        if any(one.startswith(("ATen/", "torch/", "TH")) for one in file.includes.values())
        or any(True for name in ("at ::", "torch ::", "AT_CHECK") for _ in file.find(name))
    ]
