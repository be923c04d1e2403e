package com.example.orders;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.test.context.TestContextManager;

class SettingsTest {
    @SpringBootTest(properties = "resilience.rate-limits.place-ordr.rate=5/s")
    static class Misspelled {}

    @Test
    void aTypoStopsATestOfTheWholeApplication() {
        assertThatThrownBy(new TestContextManager(Misspelled.class).getTestContext()::getApplicationContext)
                .rootCause()
                .hasMessageContaining("Did you mean \"place-order\"?");
    }
}
