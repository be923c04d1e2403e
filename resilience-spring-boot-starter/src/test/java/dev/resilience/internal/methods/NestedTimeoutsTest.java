package dev.resilience.internal.methods;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.resilience.Apps;
import dev.resilience.annotation.Timeout;
import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.ManualTime;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.logging.Logger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NestedTimeoutsTest {
    static class Warehouse {
        @Timeout(name = "stock", value = "1s")
        public void count(Runnable work) {
            work.run();
        }
    }

    static class Orders {
        @Timeout(name = "orders", value = "2s")
        public void place(Runnable work) {
            work.run();
        }
    }

    private final Logger log = Logger.getLogger("dev.resilience.core.internal.timeout.TimeoutGuard");
    private final List<String> logged = new ArrayList<>();

    @BeforeEach
    void listen() {
        log.setFilter(record -> logged.add(record.getMessage()));
    }

    @AfterEach
    void stopListening() {
        log.setFilter(null);
    }

    @Test
    void aTimeoutInsideItselfIsNotLogged() {
        Apps.with(Warehouse.class).run(context -> {
            ManualTime clock = context.getBean(ManualTime.class);
            Warehouse warehouse = context.getBean(Warehouse.class);
            Throwable thrown = catchThrowable(() -> warehouse.count(() -> {
                clock.advance(Duration.ofMillis(600));
                warehouse.count(() -> clock.advance(Duration.ofMillis(600)));
            }));

            assertThat(thrown).isInstanceOf(DeadlineExceededException.class);
            assertThat(logged).isEmpty();
        });
    }

    /** The order uses some of its time, and then the inner call takes some more. Each case runs twice. */
    @ParameterizedTest
    @CsvSource({"0, 500, 0", "0, 1500, 0", "1500, 400, 0", "1500, 600, 1"})
    void anOuterDeadlineThatCutsAnInnerOneShortIsLoggedOnce(long before, long inside, int warnings) {
        Apps.with(Warehouse.class, Orders.class).run(context -> {
            ManualTime clock = context.getBean(ManualTime.class);
            for (int i = 0; i < 2; i++) {
                Throwable thrown =
                        catchThrowable(() -> context.getBean(Orders.class).place(() -> {
                            clock.advance(Duration.ofMillis(before));
                            context.getBean(Warehouse.class).count(() -> clock.advance(Duration.ofMillis(inside)));
                        }));
                assertThat(thrown instanceof DeadlineExceededException)
                        .isEqualTo(inside > 1000 || before + inside > 2000);
            }
        });
        assertThat(logged)
                .hasSize(warnings)
                .allMatch(line ->
                        line.contains("The timeout \"stock\" (1s) was cut short by the timeout \"orders\" (2s)"));
    }
}
