package dev.resilience.core.internal.bulkhead;

import dev.resilience.core.Priority;
import dev.resilience.core.Races;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class SlotsLincheckTest {
    @Test
    void aWaiterThatLeavesAsASlotComesFreeEitherHasItOrLeavesItFree() {
        Races.explore(() -> {
            Slots slots = new Slots(1);
            slots.take("key");
            AtomicBoolean given = new AtomicBoolean();
            Races.together(
                    () -> given.set(slots.leave("key", slots.join("key", Priority.P1))), () -> slots.release("key"));
            Races.expect((int) slots.state().get("running"), given.get() ? 1 : 0);
            Races.expect((int) slots.state().get("waiting"), 0);
        });
    }

    @Test
    void oneOfTwoCallsGetsTheLastSlot() {
        Races.explore(() -> {
            Slots slots = new Slots(1);
            AtomicInteger running = new AtomicInteger();
            Runnable take = () -> running.addAndGet(slots.take("key") ? 1 : 0);
            Races.together(take, take);
            Races.expect(running.get(), 1);
        });
    }
}
