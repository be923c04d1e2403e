package dev.resilience.core.internal.gate;

import dev.resilience.core.Races;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class GateLincheckTest {
    private static Gate<Gate.Waiter> full() {
        Gate<Gate.Waiter> gate = new Gate<>(1);
        gate.forceEnter();
        return gate;
    }

    @Test
    void oneOfTwoCallsGetsTheLastPermit() {
        Races.explore(() -> {
            Gate<Gate.Waiter> gate = new Gate<>(1);
            AtomicInteger running = new AtomicInteger();
            Runnable take = () -> running.addAndGet(gate.tryEnter(0) ? 1 : 0);
            Races.together(take, take);
            Races.expect(running.get(), 1);
        });
    }

    @Test
    void aWaiterThatJoinsAsAPermitComesFreeIsWoken() {
        Races.explore(() -> {
            Gate<Gate.Waiter> gate = full();
            Gate.Waiter waiter = new Gate.Waiter(0, 0);
            Races.together(() -> gate.join(waiter), gate::release);
            Races.expect(waiter.signal.isDone() ? 1 : 0, 1);
            Races.expect(gate.inside(), 1);
        });
    }

    @Test
    void aWaiterThatLeavesAsAPermitComesFreeEitherHasItOrLeavesItFree() {
        Races.explore(() -> {
            Gate<Gate.Waiter> gate = full();
            Gate.Waiter waiter = new Gate.Waiter(0, 0);
            gate.join(waiter);
            AtomicBoolean given = new AtomicBoolean();
            Races.together(() -> given.set(gate.endWait(waiter)), gate::release);
            Races.expect(gate.inside(), given.get() ? 1 : 0);
            Races.expect(gate.waiting(), 0);
        });
    }

    @Test
    void aWaiterThatJoinsAsTheLimitRisesIsWoken() {
        Races.explore(() -> {
            Gate<Gate.Waiter> gate = full();
            Gate.Waiter waiter = new Gate.Waiter(0, 0);
            Races.together(() -> gate.join(waiter), () -> gate.setLimit(2));
            Races.expect(waiter.signal.isDone() ? 1 : 0, 1);
            Races.expect(gate.inside(), 2);
        });
    }

    @Test
    void aNewcomerNeverTakesThePermitThatAWaiterIsOwed() {
        Races.explore(() -> {
            Gate<Gate.Waiter> gate = full();
            Gate.Waiter waiter = new Gate.Waiter(0, 0);
            gate.join(waiter);
            AtomicBoolean overtook = new AtomicBoolean();
            Races.together(() -> overtook.set(gate.tryEnter(0)), gate::release);
            Races.expect(overtook.get() ? 1 : 0, 0);
            Races.expect(gate.inside(), 1);
        });
    }
}
