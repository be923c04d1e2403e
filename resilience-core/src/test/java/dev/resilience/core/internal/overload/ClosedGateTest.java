package dev.resilience.core.internal.overload;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.core.ManualTime;
import dev.resilience.core.Priority;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.Enforcer;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.Host;
import dev.resilience.core.spi.OverloadControl;
import dev.resilience.core.spi.Policy;
import dev.resilience.core.spi.settings.Mode;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import org.junit.jupiter.api.Test;

class ClosedGateTest {
    @Test
    void aGateThatIsClosedUnderARequestServesItAndIsForgotten() {
        try (Engine engine = Engine.create(new ManualTime(), Host.NONE)) {
            OverloadController controller = (OverloadController) engine.overload();
            controller.expectPriorities();
            OverloadControl.Admission gate = controller.admission(
                    "hot", "GET /hot", new Enforcer(engine, "hot", () -> Mode.ENFORCE), new LongAdder());
            Policy.Placed admit = new Policy.Placed(Policy.Placed.METER, call -> gate.admitRequest(call, Priority.P2));
            Call request = engine.plan(List.of(), List.of(admit)).newCall(null);

            request.run(admitted -> {
                gate.close();
                return "served";
            });

            assertThat(request.value()).isEqualTo("served");
            assertThat(controller.flows).isEmpty();
        }
    }
}
