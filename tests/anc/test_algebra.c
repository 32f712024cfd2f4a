// The operations of each back end against plain sums in double precision, at random sizes.
#include "clients/anc/algebra/algebra.h"
#include "common/dsp/random.h"
#include "gpu/gpu.h"
#include "tests/support/check.h"

#include <complex.h>
#include <string.h>

static Random dice = {7};

static int roll(int most) { return 1 + (int)(most * random_uniform(&dice)); }

static Algebra *algebra_open() {
    Gpu *gpu = nullptr;
    Algebra *algebra;
    if (strcmp(test_backend(), "cpu") != 0)
        assert_ok(gpu = gpu_open(0, &error));
    assert_ok(algebra = algebra_create(gpu, 2, 64, &error));
    return algebra;
}

static Rows rows_random(Algebra *algebra, int rows, int count) {
    Rows made = algebra_shared_rows(algebra, rows, count);
    for (int row = 0; row < rows; row++)
        for (int t = 0; t < count; t++)
            rows_at(made, row)[t] = random_normal(&dice);
    return made;
}

static double complex bin_at(Rows rows, int row, int bin) {
    return rows_at(rows, row)[2 * bin] + I * rows_at(rows, row)[2 * bin + 1];
}

static void blends_and_dot_products_match_plain_sums(void **) {
    Algebra *algebra = algebra_open();
    double worst = 0;
    for (int trial = 0; trial < 8; trial++) {
        int rows = roll(9), count = roll(7000);
        Rows x = rows_random(algebra, rows, count), y = rows_random(algebra, rows, count);
        Rows out = algebra_shared_rows(algebra, rows, count);
        const float *gain = trial % 2 ? rows_random(algebra, 1, count).at : nullptr;
        const Blend blends[] = {{out, rows, count, 4, x},
                                {out, rows, count, 0.5, out, -3, y, gain}};
        algebra_blend_each(algebra, blends, COUNT(blends));
        double total = algebra_dot(algebra, x, y, rows, count, gain);
        for (int row = 0; row < rows; row++)
            for (int t = 0; t < count; t++) {
                double a = rows_at(x, row)[t], b = rows_at(y, row)[t], weight = gain ? gain[t] : 1;
                worst = fmax(worst, fabs(rows_at(out, row)[t] - (2 * a - 3 * b) * weight));
                total -= a * b * weight;
            }
        worst = fmax(worst, fabs(total) / sqrt(rows * count));
    }
    assert_at_most(worst, 1e-5);
    algebra_destroy(algebra);
}

// A model's spectra carry outputs to the microphones as direct convolution does.
static void propagation_is_convolution(void **) {
    constexpr int SIZE = 1280;
    constexpr int LENGTH = 90;
    Algebra *algebra = algebra_open();
    int speakers = 1 + roll(4), mics = speakers + roll(3);
    Signals played = algebra_signals(algebra, speakers, SIZE);
    Signals heard = algebra_signals(algebra, mics, SIZE);
    Signals paths = algebra_signals(algebra, speakers * mics, SIZE);
    Rows taps = rows_random(algebra, speakers * mics, LENGTH),
         y = rows_random(algebra, speakers, SIZE);
    Rows result = algebra_shared_rows(algebra, mics, SIZE);
    algebra_copy(algebra, paths.time, taps, paths.rows, LENGTH);
    algebra_copy(algebra, played.time, y, speakers, SIZE);
    algebra_forward(algebra, &paths);
    algebra_forward(algebra, &played);
    algebra_propagate(algebra, paths.spectra, &played, &heard);
    algebra_inverse(algebra, &heard);
    algebra_copy(algebra, result, heard.time, mics, SIZE);
    assert_ok(algebra_finish(algebra, &error));
    double worst = 0;
    for (int mic = 0; mic < mics; mic++)
        for (int t = LENGTH; t < SIZE; t++) {
            double sum = 0;
            for (int n = 0; n < speakers * LENGTH; n++)
                sum += (double)rows_at(taps, n / LENGTH * mics + mic)[n % LENGTH] *
                       rows_at(y, n / LENGTH)[t - n % LENGTH];
            worst = fmax(worst, fabs(sum - rows_at(result, mic)[t]));
        }
    assert_at_most(worst, 1e-4);
    algebra_destroy(algebra);
}

static void sweeps_invert_a_gram_matrix(void **) {
    Algebra *algebra = algebra_open();
    int size = 1 + roll(6), terms = 3 * size, bins = 500 + roll(300);
    Rows source = rows_random(algebra, size * terms, 2 * bins);
    Rows from = algebra_shared_rows(algebra, size * size, 2 * bins);
    Rows to = algebra_shared_rows(algebra, size * size, 2 * bins);
    size_t stride = source.stride;
    algebra_product(algebra, (Product){{from.at, size * stride, stride},
                                       {source.at, terms * stride, 0, stride},
                                       {source.at, 0, terms * stride, stride},
                                       size,
                                       size,
                                       terms,
                                       bins,
                                       true,
                                       1});
    for (int pivot = 0; pivot < size; pivot++) {
        algebra->sweep(algebra, &(Sweep){to.at, from.at, stride, size, pivot, bins});
        Rows held = from;
        from = to;
        to = held;
    }
    assert_ok(algebra_finish(algebra, &error));
    double worst = 0;
    for (int bin = 0; bin < bins; bin++)
        for (int entry = 0; entry < size * size; entry++) {
            int row = entry / size, column = entry % size;
            double complex sum = -(row == column);
            for (int n = 0; n < size * terms; n++)
                sum += bin_at(from, row * size + n / terms, bin) * conj(bin_at(source, n, bin)) *
                       bin_at(source, column * terms + n % terms, bin);
            worst = fmax(worst, cabs(sum));
        }
    assert_at_most(worst, 1e-5);
    algebra_destroy(algebra);
}

TEST_MAIN(TEST(blends_and_dot_products_match_plain_sums), TEST(propagation_is_convolution),
          TEST(sweeps_invert_a_gram_matrix))
