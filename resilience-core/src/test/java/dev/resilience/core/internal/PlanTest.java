package dev.resilience.core.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.core.ManualTime;
import java.util.List;
import org.junit.jupiter.api.Test;

class PlanTest {
    @Test
    void aCallKeepsItsFirstMeterThoughThatFeatureAppliesTwice() {
        Policy.Placed first = new Policy.Placed(Policy.Placed.METER, call -> Decision.PASS);
        Policy.Placed other = new Policy.Placed(Policy.Placed.METER, call -> Decision.PASS);
        Engine engine = new Registry(new ManualTime(), Host.NONE).engine();

        assertThat(new Plan(engine, List.of(first, other, first), List.of()).policies)
                .containsExactly(first.policy());
    }
}
