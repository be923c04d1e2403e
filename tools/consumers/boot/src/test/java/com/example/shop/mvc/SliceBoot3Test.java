package com.example.shop.mvc;

import dev.resilience.autoconfigure.ResilienceAutoConfiguration;
import org.junit.jupiter.api.Nested;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.test.autoconfigure.web.servlet.WebMvcTest;

class SliceBoot3Test {
    @Nested
    @WebMvcTest(ShopController.class)
    class AsItWas extends Slices.Unguarded {}

    @Nested
    @WebMvcTest(ShopController.class)
    @ImportAutoConfiguration(ResilienceAutoConfiguration.class)
    class WithGuards extends Slices.Guarded {}
}
