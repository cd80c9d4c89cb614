// Elementwise products and sums of products, under NumPy's broadcasting.
#pragma once

#include "operators/backends/cuda/site.hpp"

namespace opdiff::cuda {

// Dense and row-major, on the device. A factor without data is all ones.
struct View {
  float* data = nullptr;
  Shape shape = {};
};

void add_multiplication(const Site& site, const View& first, const View& second, const View& result,
                        float factor = 1);

// Sums first * second over the axes of `first` on which the result has an extent of 1.
void add_summed_products(const Site& site, const View& first, const View& second,
                         const View& result);

}  // namespace opdiff::cuda
