package dev.resilience.core.internal.overload;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.core.Event;
import dev.resilience.core.Kind;
import dev.resilience.core.ManualTime;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.Host;
import dev.resilience.core.spi.PoolGate;
import dev.resilience.core.spi.PoolGate.Lease;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Who gets a connection next, where some calls hold several. The test's thread plays every borrower. */
class ConnectionGateTest {
    private final ManualTime time = new ManualTime();
    private final Engine engine = Engine.create(time, new Host() {});
    private int size = 2;
    private int users = Integer.MAX_VALUE;
    private final PoolGate gate = engine.overload().pool("main", () -> size, () -> users);

    @BeforeEach
    void define() {
        engine.resilience().define(Kind.FEATURE, "pay", Map.of("priority", "P0"));
        engine.resilience().define(Kind.FEATURE, "search", Map.of("priority", "P1"));
    }

    @AfterEach
    void close() {
        engine.close();
    }

    private Lease borrow(Lease held) {
        return gate.borrow(CurrentCall.get(), held, true, Long.MAX_VALUE);
    }

    private Lease borrow(String feature, Lease held) {
        return engine.resilience().guard(feature).call(() -> borrow(held));
    }

    /** Shows the gate that "pay" holds this many connections at once. */
    private void nest(int connections, Lease held) {
        if (connections > 0) {
            Lease lease = borrow("pay", held);
            nest(connections - 1, lease);
            lease.close();
        }
    }

    @Test
    void aNestedBorrowerThatIsAloneTakesTheLastConnection() {
        nest(2, null);
        borrow("search", null);

        assertThat(borrow("pay", null).ready()).isCompleted();
    }

    @Test
    void aConnectionThatIsKeptFromNestedBorrowersServesOthersMeanwhile() {
        nest(2, null);
        Lease first = borrow("pay", null);
        Lease second = borrow("pay", null);
        Lease other = borrow("search", null);
        assertThat(other.ready()).isCompleted();

        Lease inner = borrow("pay", first);
        other.close();
        assertThat(inner.ready()).isCompleted();
        assertThat(second.ready()).isNotDone();
    }

    @Test
    void lowerPrioritiesStayBehindANestedBorrowerWhileThatFreesItsReserve() {
        size = 3;
        nest(2, null);
        borrow("pay", null);
        Lease leaving = borrow("search", null);
        Lease nesting = borrow("pay", null);
        Lease lower = borrow("search", null);
        assertThat(lower.ready()).isNotDone();

        leaving.close();
        assertThat(nesting.ready()).isCompleted();
    }

    @Test
    void callsThatBorrowThreeTimesDoNotDeadlock() {
        size = 4;
        nest(3, null);
        Lease slow = borrow("pay", null);
        Lease fast = borrow("pay", borrow("pay", null));
        assertThat(borrow("pay", slow).ready()).isNotDone();

        assertThat(borrow("pay", fast).ready()).isCompleted();
    }

    @Test
    void aCallThatClosesItsOlderConnectionFirstHoldsOnlyTwo() {
        size = 4;
        Lease older = borrow("pay", null);
        for (int step = 0; step < 10; step++) {
            Lease newer = borrow("pay", older);
            older.close();
            older = newer;
        }
        older.close();

        assertThat(Stream.generate(() -> borrow("pay", null).ready().isDone()).limit(4))
                .containsExactly(true, true, true, false);
    }

    /** The second feature would otherwise wait at its window, for calls that wait for this connection. */
    @Test
    void aConnectionThatOutlastsOneFeatureCountsForTheNext() {
        engine.resilience().guard("pay").call(() -> {
            Lease kept = borrow("search", null);
            borrow("search", kept).close();
            assertThat(holdsConnectionIn("search")).isTrue();
            kept.close();
            return assertThat(holdsConnectionIn("search")).isFalse();
        });
    }

    private boolean holdsConnectionIn(String feature) {
        return engine.resilience()
                .guard(feature)
                .call(() -> Ticket.of(CurrentCall.get()).holdsConnection());
    }

    /** A suspended HikariCP pool does not count those who wait for it, so their permits seem lost. */
    @Test
    void theGateHasThePoolsSizeAgainAfterASuspension() {
        users = 0;
        List<Lease> suspended = Stream.generate(() -> borrow(null)).limit(8).toList();
        time.advance(Duration.ofSeconds(1));
        assertThat(suspended).allMatch(lease -> lease.ready().isDone());
        suspended.forEach(Lease::close);

        assertThat(Stream.generate(() -> borrow(null).ready().isDone()).limit(3))
                .containsExactly(true, true, false);
    }

    @Test
    void reportsGiveThePoolsOwnSizeWhilePermitsSeemLost() {
        users = 0;
        Stream.generate(() -> borrow(null)).limit(100).forEach(lease -> {});
        time.advance(Duration.ofMillis(500));

        assertThat(engine.overload().resources())
                .singleElement()
                .satisfies(pool -> assertThat(pool.limit()).isEqualTo(2));
    }

    @Test
    void aWaitingReadIsNotDismissedOnceAnotherBranchOfItsWorkHasWritten() {
        borrow(null);
        borrow(null);
        Lease plain = borrowWithoutBlocking(false);
        Lease besideWrite = borrowWithoutBlocking(true);
        time.advance(Duration.ofSeconds(2));

        assertThat(plain.ready()).isCompletedExceptionally();
        assertThat(besideWrite.ready()).isNotDone();
    }

    @Test
    void listenersHearOfARefusalFromItsBorrowerAndNotFromTheTimer() {
        List<Event.Type> heard = new ArrayList<>();
        engine.addListener(event -> heard.add(event.type()));
        borrow(null);
        borrow(null);
        Lease refused = borrowWithoutBlocking(false);
        time.advance(Duration.ofSeconds(2));
        assertThat(refused.ready()).isCompletedExceptionally();
        assertThat(heard).doesNotContain(Event.Type.REFUSED);

        refused.close();
        refused.close();
        assertThat(heard).containsOnlyOnce(Event.Type.REFUSED);
    }

    private Lease borrowWithoutBlocking(boolean writes) {
        return engine.resilience().guard("search").call(() -> {
            Lease lease = gate.borrow(CurrentCall.get(), null, false, Long.MAX_VALUE);
            if (writes) {
                Ticket.of(CurrentCall.get()).noteWrite();
            }
            return lease;
        });
    }
}
