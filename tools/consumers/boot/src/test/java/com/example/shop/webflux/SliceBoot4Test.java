package com.example.shop.webflux;

import dev.resilience.autoconfigure.ResilienceAutoConfiguration;
import org.junit.jupiter.api.Nested;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.webflux.test.autoconfigure.WebFluxTest;

class SliceBoot4Test {
    @Nested
    @WebFluxTest(ShopController.class)
    class AsItWas extends Slices.Unguarded {}

    @Nested
    @WebFluxTest(ShopController.class)
    @ImportAutoConfiguration(ResilienceAutoConfiguration.class)
    class WithGuards extends Slices.Guarded {}
}
