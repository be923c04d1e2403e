package dev.resilience.shop;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.ActiveProfiles;
import org.springframework.test.context.TestPropertySource;

/** The limit of the profile {@code redis}, counted in one shop. The starter's own tests cover sharing. */
@ActiveProfiles("redis")
@DirtiesContext
@TestPropertySource(
        properties = {
            "resilience.store.type=memory",
            "resilience.rate-limits.orders-per-user.shared=false",
            "resilience.rate-limits.payment-gateway.shared=false",
            "resilience.rate-limits.page-loads.shared=false"
        })
class PageLoadLimitTest extends RunningShop {
    private static final List<String> POLLED = List.of(
            "/api/session",
            "/api/status",
            "/api/products/1/page",
            "/api/cart",
            "/api/orders",
            "/api/orders/open",
            "/api/recommendations",
            "/api/recently-viewed");

    @Test
    void loadingThePageUsesUpTheLimitAndAnOpenPageIsNotAffected() {
        Visitor shopper = newShopper();

        int[] loads = IntStream.range(0, 15)
                .map(n -> shopper.get("/api/products").status())
                .toArray();

        assertThat(loads)
                .startsWith(IntStream.generate(() -> 200).limit(10).toArray())
                .contains(429);
        assertThat(POLLED)
                .allSatisfy(path -> assertThat(shopper.get(path).status()).isEqualTo(200));
    }
}
