package dev.resilience.internal.refusals;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class RefusalTableTest {
    private final RefusalTable table = new RefusalTable();
    private int recordsBuilt;

    private void refuse(String caller, String guard, long now) {
        table.add(caller, guard.hashCode(), now, () -> {
            recordsBuilt++;
            return new Refusal(now, null, null, guard, "rate-limited", List.of(caller), null, 1);
        });
    }

    private List<Refusal> recordsOf(String caller) {
        return table.all().stream()
                .filter(each -> each.callers().contains(caller))
                .toList();
    }

    @Test
    void customersWhoWereRefusedOnceOutlastAFloodFromAThousandCallersOnTheSameGuard() {
        for (int i = 0; i < 100; i++) {
            refuse("user:before" + i, "api", 1);
        }
        for (int i = 0; i < 500_000; i++) {
            refuse("user:bot" + i % 1000, "api", 2 + i / 50);
        }
        refuse("user:after", "api", 10_002);

        assertThat(table.all()).filteredOn(each -> each.at() == 1).hasSize(100);
        assertThat(recordsOf("user:after")).hasSize(1);
        assertThat(table.lostUntil()).isZero();
        assertThat(table.all().stream().mapToLong(Refusal::count).sum()).isEqualTo(500_101);
    }

    @Test
    void aLoudCallerKeepsFourRecordsAndGetsANewOneEachSecond() {
        for (int i = 0; i < 100_000; i++) {
            refuse("ip:192.0.2.1", "api", i / 10);
        }

        assertThat(recordsOf("ip:192.0.2.1")).extracting(Refusal::at).containsExactly(6000L, 7000L, 8000L, 9000L);
        assertThat(recordsBuilt).isEqualTo(4 + 9);
    }

    @Test
    void endlessNewCallersStayWithinTheBoundAndPushOutOnlyTheirOwnGuardsRecords() {
        refuse("user:ann", "checkout", 1);
        for (int i = 0; i < 100_000; i++) {
            refuse("ip:" + i, "api", 2 + i);
        }

        assertThat(table.all()).hasSize(4096);
        assertThat(recordsOf("user:ann")).hasSize(1);
        assertThat(recordsOf("ip:99999")).hasSize(1);
        long lostUntil = table.lostUntil();
        assertThat(table.all()).filteredOn(each -> each.at() > lostUntil).hasSize((int) (100_001 - lostUntil));
    }
}
