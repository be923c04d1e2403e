package dev.resilience.core.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.core.ManualTime;
import dev.resilience.core.spi.Decision;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.Host;
import dev.resilience.core.spi.Policy;
import java.util.List;
import org.junit.jupiter.api.Test;

class PlanTest {
    @Test
    void aCallKeepsItsFirstMeterThoughThatFeatureAppliesTwice() {
        Policy.Placed first = new Policy.Placed(Policy.Placed.METER, call -> Decision.PASS);
        Policy.Placed other = new Policy.Placed(Policy.Placed.METER, call -> Decision.PASS);
        Engine engine = Engine.create(new ManualTime(), Host.NONE);

        assertThat(new CompiledPlan(engine, List.of(), List.of(first, other, first)).policies)
                .containsExactly(first.policy());
    }
}
