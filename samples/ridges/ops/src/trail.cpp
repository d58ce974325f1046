#include <TH/TH.h>
#include <ATen/ATen.h>
#include <torch/csrc/utils/pybind.h>

#define CHECK_CPU(x) AT_CHECK(!x.type().is_cuda(), #x, " must be on the CPU")

template <typename T>
void sweep_rows(const T *in, T *out, int64_t rows, int64_t width, T decay, bool leftwards) {
  for (int64_t row = 0; row < rows; ++row) {
    T carried = 0;
    for (int64_t step = 0; step < width; ++step) {
      int64_t at = row * width + (leftwards ? width - 1 - step : step);
      out[at] = carried = in[at] + decay * carried;
    }
  }
}

at::Tensor sweep(const at::Tensor &input, double decay, bool leftwards) {
  CHECK_CPU(input);
  THArgCheck(decay < 1, 2, "the trail must fade");
  auto output = at::zeros(input.type(), input.sizes());
  int64_t width = input.size(-1);
  AT_DISPATCH_FLOATING_TYPES(input.type(), "sweep", [&] {
    sweep_rows<scalar_t>(input.data<scalar_t>(), output.data<scalar_t>(), input.numel() / width,
                         width, decay, leftwards);
  });
  return output;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("sweep", &sweep); }
