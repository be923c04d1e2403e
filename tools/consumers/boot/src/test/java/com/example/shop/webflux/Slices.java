package com.example.shop.webflux;

import com.example.shop.Recommendations;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.test.context.bean.override.mockito.MockitoBean;
import org.springframework.test.web.reactive.server.WebTestClient;

/** The tests of a {@code @WebFluxTest}, which Boot 3.5 and 4 keep in different packages. */
abstract class Slices {
    @MockitoBean Recommendations recommendations;
    @Autowired WebTestClient client;

    abstract static class Unguarded extends Slices {
        @Test
        void aSliceHasNoGuards() {
            client.get().uri("/coupon").exchange().expectStatus().isOk();
            client.get().uri("/coupon").exchange().expectStatus().isOk();
        }
    }

    abstract static class Guarded extends Slices {
        @Test
        void aSecondCouponIsRefused() {
            client.get().uri("/coupon").exchange().expectStatus().isOk();
            client.get().uri("/coupon").exchange().expectStatus().isEqualTo(429);
        }
    }
}
