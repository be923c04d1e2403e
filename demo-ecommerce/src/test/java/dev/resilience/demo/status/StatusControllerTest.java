package dev.resilience.demo.status;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.mock;

import dev.resilience.shop.catalog.LiveStock;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class StatusControllerTest {
    @Test
    void manyPollsShareOneReport() {
        var reports = new AtomicInteger();
        var controller = new StatusController(
                () -> {
                    reports.incrementAndGet();
                    return List.of();
                },
                mock(LiveStock.class));

        for (int poll = 0; poll < 1000; poll++) {
            controller.status();
        }

        assertThat(reports).hasValueBetween(1, 10);
    }
}
