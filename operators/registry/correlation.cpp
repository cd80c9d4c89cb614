#include "operators/registry/correlation.hpp"

#include <algorithm>
#include <utility>

namespace opdiff::correlation {

// A run is the outputs along the last axis to which one element of the kernel contributes, with the
// data that this element multiplies.
struct Run {
  std::int64_t tap = 0;
  std::int64_t output = 0;
  std::int64_t input = 0;
  std::int64_t length = 1;
  std::int64_t stride = 1;
};

// The indices count within one plane of the data and one plane of the output.
std::vector<Run> runs_of(const std::vector<WindowAxis>& axes) {
  std::vector<Run> runs(1);
  for (const WindowAxis& axis : axes) {
    const bool is_last = &axis == &axes.back();
    for (const Run& outer : std::exchange(runs, {})) {
      for (std::int64_t tap = 0; tap < axis.kernel; ++tap) {
        bool goes_on = false;
        for (std::int64_t output = 0; output < axis.output; ++output) {
          const std::int64_t input = output * axis.stride - axis.pad + tap * axis.dilate;
          if (input < 0 || input >= axis.input) continue;
          if (std::exchange(goes_on, is_last)) {
            ++runs.back().length;
          } else {
            runs.push_back({outer.tap * axis.kernel + tap, outer.output * axis.output + output,
                            outer.input * axis.input + input, 1, axis.stride});
          }
        }
      }
    }
  }
  return runs;
}

// A Piece is some channels of one group of one image. Its windows are unfolded into a matrix, with
// a row for each channel and tap and a column for each output, which makes each pass a product.
struct Piece {
  MatrixSizes product;  // filters by places, summed over the rows
  std::int64_t channels = 0;
  std::int64_t data = 0;  // these are the indices of its first elements
  std::int64_t weight = 0;
  std::int64_t output = 0;
};

class Unfolding {
 public:
  explicit Unfolding(const Correlation& sizes) : sizes_(sizes), runs_(runs_of(sizes.axes)) {
    for (const WindowAxis& axis : sizes.axes) {
      plane_ *= axis.input;
      taps_ *= axis.kernel;
      places_ *= axis.output;
    }
  }

  std::int64_t data_count() const { return sizes_.batch * sizes_.channels * plane_; }
  std::int64_t output_count() const { return sizes_.batch * sizes_.filters * places_; }
  std::int64_t weights_of_a_filter() const { return sizes_.channels / sizes_.groups * taps_; }

  template <typename Callback>
  void for_each_piece(Callback callback) const {
    const std::int64_t channels = sizes_.channels / sizes_.groups;
    const std::int64_t filters = sizes_.filters / sizes_.groups;
    const std::int64_t step = std::max<std::int64_t>(1, 64 / taps_);
    for (std::int64_t group = 0; group < sizes_.batch * sizes_.groups; ++group) {
      for (std::int64_t first = 0; first < channels; first += step) {
        const std::int64_t count = std::min(step, channels - first);
        callback(Piece{{filters, places_, count * taps_},
                       count,
                       (group * channels + first) * plane_,
                       (group % sizes_.groups * filters * channels + first) * taps_,
                       group * filters * places_});
      }
    }
  }

  // Calls callback(row, column, index into the data) for each element of the matrix that is no
  // padding.
  template <typename Callback>
  void for_each_element(const Piece& piece, Callback callback) const {
    for (std::int64_t channel = 0; channel < piece.channels; ++channel) {
      for (const Run& run : runs_) {
        for (std::int64_t i = 0; i < run.length; ++i)
          callback(channel * taps_ + run.tap, run.output + i,
                   piece.data + channel * plane_ + run.input + i * run.stride);
      }
    }
  }

 private:
  Correlation sizes_;
  std::vector<Run> runs_;
  std::int64_t plane_ = 1;
  std::int64_t taps_ = 1;
  std::int64_t places_ = 1;
};

}  // namespace opdiff::correlation

namespace opdiff {

Values correlate(const Correlation& sizes, const Values& x, const Values& w) {
  const correlation::Unfolding unfolding(sizes);
  Values y(unfolding.output_count());
  Values matrix;
  unfolding.for_each_piece([&](const correlation::Piece& piece) {
    matrix.assign(piece.product.k * piece.product.n, 0);
    unfolding.for_each_element(piece, [&](auto row, auto column, auto at) {
      matrix[row * piece.product.n + column] = x[at];
    });
    multiply_add(piece.product, &w[piece.weight], unfolding.weights_of_a_filter(), matrix.data(),
                 &y[piece.output]);
  });
  return y;
}

Values correlation_data_gradient(const Correlation& sizes, const Values& w, const Values& dy) {
  const correlation::Unfolding unfolding(sizes);
  Values dx(unfolding.data_count());
  Values matrix;
  unfolding.for_each_piece([&](const correlation::Piece& piece) {
    const MatrixSizes& product = piece.product;
    Values transposed(product.k * product.m);
    for (std::int64_t i = 0; i < std::ssize(transposed); ++i)
      transposed[i] =
          w[piece.weight + i % product.m * unfolding.weights_of_a_filter() + i / product.m];
    matrix.assign(product.k * product.n, 0);
    multiply_add({product.k, product.n, product.m}, transposed.data(), product.m, &dy[piece.output],
                 matrix.data());
    unfolding.for_each_element(
        piece, [&](auto row, auto column, auto at) { dx[at] += matrix[row * product.n + column]; });
  });
  return dx;
}

Values correlation_weight_gradient(const Correlation& sizes, const Values& x, const Values& dy) {
  const correlation::Unfolding unfolding(sizes);
  Values dw(sizes.filters * unfolding.weights_of_a_filter());
  Values transposed;
  unfolding.for_each_piece([&](const correlation::Piece& piece) {
    const MatrixSizes& product = piece.product;
    transposed.assign(product.n * product.k, 0);
    unfolding.for_each_element(piece, [&](auto row, auto column, auto at) {
      transposed[column * product.k + row] = x[at];
    });
    Values sums(product.m * product.k);
    multiply_add({product.m, product.k, product.n}, &dy[piece.output], product.n, transposed.data(),
                 sums.data());
    for (std::int64_t i = 0; i < std::ssize(sums); ++i)
      dw[piece.weight + i / product.k * unfolding.weights_of_a_filter() + i % product.k] += sums[i];
  });
  return dw;
}

}  // namespace opdiff
