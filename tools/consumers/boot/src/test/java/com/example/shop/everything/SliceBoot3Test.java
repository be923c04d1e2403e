package com.example.shop.everything;

import dev.resilience.autoconfigure.ResilienceAutoConfiguration;
import org.junit.jupiter.api.Nested;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.test.autoconfigure.orm.jpa.DataJpaTest;

class SliceBoot3Test {
    @Nested
    @DataJpaTest
    class AsItWas extends Slices.Unguarded {}

    @Nested
    @DataJpaTest
    @ImportAutoConfiguration(ResilienceAutoConfiguration.class)
    class WithGuards extends Slices.Guarded {}
}
