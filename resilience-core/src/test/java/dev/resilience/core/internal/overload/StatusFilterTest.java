package dev.resilience.core.internal.overload;

import static dev.resilience.core.Priority.P1;
import static dev.resilience.core.Priority.P2;
import static dev.resilience.core.Priority.P3;
import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.core.Priority;
import dev.resilience.core.spi.OverloadControl.Status;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class StatusFilterTest {
    private final StatusFilter filter = new StatusFilter();
    private final List<Status> announced = new ArrayList<>();
    private long now;

    private static Status shedding(Priority priority, String... stalled) {
        return new Status(priority, "the pool is full", List.of(stalled));
    }

    /** Shows the filter these statuses in turn, ten a second. */
    private void alternate(int seconds, Status... statuses) {
        for (int step = 0; step < 10 * seconds; step++) {
            Status status = statuses[step % statuses.length];
            now += 100_000_000;
            Status announcement = filter.update(status, now);
            if (announcement != null) {
                announced.add(announcement);
            }
        }
    }

    @Test
    void aStatusThatFlapsIsAnnouncedOnlyWhenItShowsSomethingNew() {
        alternate(600, shedding(P2), shedding(P1), shedding(P2, "search"), shedding(P2, "ads"), shedding(P1, "ads"));

        assertThat(announced)
                .containsExactly(shedding(P2), shedding(P1), shedding(P1, "search"), shedding(P1, "ads", "search"));
    }

    @Test
    void anImprovementIsAnnouncedOnceItHasLasted() {
        alternate(1, shedding(P1, "search"));
        alternate(29, shedding(P2));
        assertThat(announced).hasSize(1);

        alternate(600, shedding(P2));
        assertThat(announced).containsExactly(shedding(P1, "search"), shedding(P2));
    }

    @Test
    void anImprovementIsAnnouncedWithTheLevelThatLasts() {
        alternate(1, shedding(P1));
        alternate(600, shedding(P3), shedding(P3), shedding(P2));

        assertThat(announced).containsExactly(shedding(P1), shedding(P2));
    }

    @Test
    void theEndOfSheddingAndItsReturnAreAnnouncedAtOnce() {
        alternate(1, shedding(P1));
        alternate(1, Status.NONE);
        alternate(1, shedding(P2));

        assertThat(announced).containsExactly(shedding(P1), Status.NONE, shedding(P2));
    }
}
