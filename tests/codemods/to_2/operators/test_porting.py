import pytest

from codemods.to_2.operators.cpp import CppFile
from codemods.to_2.operators.porting import ported, unported
from codemods.to_2.operators.source_prints import definitions

CONTEXT = "#include <ATen/cuda/CUDAContext.h>\n"
CHANGED = {
    "x->template data<unsigned char>();": "x->template data_ptr<unsigned char>();",
    "f(at::IntList sizes, x.type().scalarType());": "f(at::IntArrayRef sizes, x.scalar_type());",
    'AT_DISPATCH_ALL_TYPES_AND(kHalf, a[0].type(), "f", g);': (
        'AT_DISPATCH_ALL_TYPES_AND(kHalf, a[0].scalar_type(), "f", g);'
    ),
    "at::zeros(torch::CUDA(at::kLong), {a, b});": (
        "at::zeros({a, b}, torch::CUDA(at::kLong).options());"
    ),
    'THError("no"); THArgCheck(a < 2, 1, "big");': (
        'TORCH_CHECK(false, "no"); TORCH_CHECK(a < 2, "big");'
    ),
    "v += __shfl_down(v, 4);": "v += __shfl_down_sync(__activemask(), v, 4);",
    "k<<<1, 2, 0, THCState_getCurrentStream(state)>>>(x);": (
        "k<<<1, 2, 0, at::cuda::getCurrentCUDAStream()>>>(x);"
    ),
    "k << <1, 2 >> > (x.data<float>());": "k << <1, 2 >> > (x.data_ptr<float>());",
    '/* é AT_CHECK */ AT_CHECK(x, "AT_CHECK");': '/* é AT_CHECK */ TORCH_CHECK(x, "AT_CHECK");',
}


def in_function(code):
    return f"{CONTEXT}void f() {{\n  {code}\n}}\n"


@pytest.mark.parametrize(("old", "new"), CHANGED.items())
def test_old_spellings_are_ported_once(old, new):
    assert ported(in_function(old)) == in_function(new) == ported(in_function(new))


@pytest.mark.parametrize(
    "text",
    [
        in_function("if (node.data < limit && size > (2)) g(a.type() == b.type(), v.data());"),
        "#define AT_CHECK TORCH_CHECK\n" + in_function("AT_CHECK(x);"),
        "int THCCeilDiv(int a, int b) { return a / b + 1; }\n" + in_function("THCCeilDiv(1, 2);"),
        "void f( { THCudaMalloc( ]] \x00 THCState *",
        "",
    ],
)
def test_own_names_and_broken_files_are_left_alone(text):
    assert ported(text) == text


def test_macros_of_several_lines_headers_and_atomics():
    add = "__device__ double atomicAdd(double *at, double v) { return v; }"
    macro = "#define RUN(x) \\\n  g(#x, x.{}<int>()); \\\n  {}(e)\n"
    old = "#include <THC/THC.h>\n#include <THC/THCAtomics.cuh>\n"
    new = f"{CONTEXT}#include <ATen/cuda/Atomic.cuh>\n{macro.format('data_ptr', 'C10_CUDA_CHECK')}"
    new += f"#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 600\n{add}\n#endif\n"
    assert ported(f"{CONTEXT}{old}{macro.format('data', 'THCudaCheck')}{add}\n") == new
    assert ported(new) == new


def test_state_that_is_still_used_stays_and_is_named():
    text = "extern THCState *state;\n" + in_function('THCudaBlas_Sgemm(state); THError("%d", n);')
    assert ported(text) == text
    names = [token.text for token in unported(CppFile(text))]
    assert names == ["THCState", "THCudaBlas_Sgemm", "THError"]


KERNEL = """
#define STEP 0.5
const int size = 4;
void run(at::Tensor x) {
  AT_CHECK(x.type().is_cuda());
  THCudaCheck(cudaMemset(p, 0, size));
  shift<<<1, size>>>(x.data<float>(), STEP);
}
"""


@pytest.mark.parametrize(
    ("old", "new", "is_same"),
    [
        ("x.data<float>()", "x.data_ptr< float >() /* moved on */", True),
        ("AT_CHECK(x.type().is_cuda());", "at::DeviceGuard guard(x.device());", True),
        ("size>>>", "size, 0, at::cuda::getCurrentCUDAStream()>>>", True),
        ("(at::Tensor x)", "(const torch::Tensor &x)", True),
        ("0.5", "0.25", False),
        ("= 4", "= 8", False),
        ("p, 0,", "p, 1,", False),
        ("<float>", "<double>", False),
        ("  shift", "  if (size) shift", False),
    ],
)
def test_a_fingerprint_follows_the_arithmetic_and_not_the_api(old, new, is_same):
    assert old in KERNEL
    before, after = (
        [one.hash for one in definitions(t)] for t in (KERNEL, KERNEL.replace(old, new))
    )
    assert (before == after) == is_same
