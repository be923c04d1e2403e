package dev.resilience.internal.changes;

import static dev.resilience.internal.changes.Shop.ANN;
import static dev.resilience.internal.changes.Shop.LEVEL;
import static dev.resilience.internal.changes.Shop.forMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.changes.Version;
import dev.resilience.core.ManualTime;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.Host;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JournalLimitsTest {
    @TempDir
    Path folder;

    private ChangeService start(Journal stored) throws IOException {
        Path file = Files.writeString(folder.resolve("changes.yml"), JournalFormat.write(stored));
        ChangeService changes = Shop.changeService(Engine.create(new ManualTime(), Host.NONE), new FileStore(file));
        changes.load();
        return changes;
    }

    private static Journal holding(int count, IntFunction<Change> change) {
        Map<String, Change> active = new HashMap<>();
        IntStream.range(0, count).forEach(i -> active.put("key" + i, change.apply(i)));
        return new Journal(active, List.of());
    }

    @Test
    void onlyChangesThatWaitToReturnCountTowardsTheStack() throws IOException {
        ChangeService changes = start(Journal.EMPTY);
        IntStream.range(0, JournalLimits.MAX_STACKED)
                .forEach(i -> changes.change(Map.of(LEVEL, "P2"), forMinutes(100 - i)));
        assertThat(JournalFormat.read(Files.readString(folder.resolve("changes.yml")))
                        .expiries())
                .hasSize(JournalLimits.MAX_STACKED);
        assertThatThrownBy(() -> changes.change(Map.of(LEVEL, "P1"), forMinutes(1)))
                .hasMessageContaining("over 20 timed changes");
        changes.change(Map.of(LEVEL, "P1"), forMinutes(100));
        changes.change(Map.of(LEVEL, "P3"), forMinutes(1));
    }

    @Test
    void aFullJournalCannotGrowButCanShrinkAndTakesTheSwitches() {
        Map.<String, IntFunction<Journal>>of(
                        "2000 changed settings",
                        more -> holding(JournalLimits.MAX_CHANGES + more, i -> new Change("1", "", null, null)),
                        "200 different times",
                        more -> holding(
                                JournalLimits.MAX_EXPIRIES + more,
                                i -> new Change("1", "", Instant.ofEpochSecond(i), null)),
                        "524288 bytes",
                        more -> holding(10 + more, i -> new Change("张".repeat(16_000), "", null, null)))
                .forEach((bound, sized) -> {
                    JournalLimits.check(Journal.EMPTY, sized.apply(0), Set.of("key0"));
                    assertThatThrownBy(() -> JournalLimits.check(sized.apply(0), sized.apply(1), Set.of("key0")))
                            .hasMessageContaining("at most " + bound);
                    JournalLimits.check(sized.apply(2), sized.apply(1), Set.of("key0"));
                    JournalLimits.check(sized.apply(0), sized.apply(1), Set.of(LEVEL));
                });
    }

    @Test
    void anOversizedDocumentOpensWholeAndGivesUpItsOldestVersionsAtTheFirstChange() throws IOException {
        Journal old = Journal.EMPTY;
        for (int i = 1; i <= 50; i++) {
            String list = i + "x".repeat(15_000);
            old = old.with(
                    new Version(
                            i,
                            Instant.ofEpochSecond(i),
                            "ann",
                            null,
                            "change",
                            false,
                            null,
                            List.of(new Version.Edit("gone", list, list))),
                    Map.of("gone", new Change(list, "ann", null, null)));
        }
        ChangeService changes = start(old);
        assertThat(Shop.history(changes)).hasSize(50);
        changes.change(Collections.singletonMap(LEVEL, "P1"), ANN);
        assertThat(Files.size(folder.resolve("changes.yml"))).isLessThan(JournalLimits.MAX_DOCUMENT_BYTES);
        assertThat(Shop.history(changes)).hasSizeBetween(30, 49);
        assertThat(changes.count()).isEqualTo(2);
    }
}
