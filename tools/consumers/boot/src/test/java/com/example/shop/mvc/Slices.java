package com.example.shop.mvc;

import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.get;
import static org.springframework.test.web.servlet.result.MockMvcResultMatchers.status;

import com.example.shop.Recommendations;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.test.context.bean.override.mockito.MockitoBean;
import org.springframework.test.web.servlet.MockMvc;

/** The tests of a {@code @WebMvcTest}, which Boot 3.5 and 4 keep in different packages. */
abstract class Slices {
    @MockitoBean Recommendations recommendations;
    @Autowired MockMvc mvc;

    abstract static class Unguarded extends Slices {
        @Test
        void aSliceHasNoGuards() throws Exception {
            mvc.perform(get("/coupon")).andExpect(status().isOk());
            mvc.perform(get("/coupon")).andExpect(status().isOk());
        }
    }

    abstract static class Guarded extends Slices {
        @Test
        void aSecondCouponIsRefused() throws Exception {
            mvc.perform(get("/coupon")).andExpect(status().isOk());
            mvc.perform(get("/coupon")).andExpect(status().isTooManyRequests());
        }
    }
}
