// The vector loops over a run of samples, against their definitions.
#include "common/dsp/random.h"
#include "common/dsp/samples.h"
#include "tests/support/check.h"

#include <math.h>

static void centring_is_a_first_order_high_pass_at_any_length(void **) {
    const float rises[] = {1.6e-5F, 1.3e-4F, 0.1F};
    for (int r = 0; r < COUNT(rises); r++) {
        Random random = {1};
        float in[700], out[COUNT(in)], offset = 0;
        double exact = 0, worst = 0;
        for (int count = 0; count <= COUNT(in); count++) {
            for (int t = 0; t < count; t++)
                in[t] = (float)random_uniform(&random);
            offset = ISA_PICK(sample_loops)->centre(out, in, count, offset, rises[r]);
            for (int t = 0; t < count; t++) {
                worst = fmax(worst, fabs(out[t] - (in[t] - exact)));
                exact += rises[r] * (in[t] - exact);
            }
        }
        assert_at_most(worst, 1e-5);
    }
}

TEST_MAIN(TEST(centring_is_a_first_order_high_pass_at_any_length))
