package dev.resilience.internal.changes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.Apps;
import dev.resilience.Server;
import dev.resilience.core.spi.Engine;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Year;
import java.time.ZoneOffset;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.WebApplicationType;
import org.springframework.core.io.ClassPathResource;

/** The document was written by the first release, which folded no text. */
class StoredFormatTest {
    private static final String TIERS = "rate-limits.Search_All.tiers.";

    private static String document() throws IOException {
        return new ClassPathResource("changes-format-1.yml").getContentAsString(StandardCharsets.UTF_8);
    }

    @Test
    void anOlderDocumentIsReadWhole() throws IOException {
        assertThat(JournalFormat.write(JournalFormat.read(document()))).isEqualTo(document());
    }

    @Test
    void anOlderDocumentKeepsItsMeaningAndCanBeUndone(@TempDir Path folder) throws IOException {
        // Only the year of the one expiry is moved, so that it is still to come whenever this test runs.
        String unexpired =
                document().replace("'2036-", "'" + (Year.now(ZoneOffset.UTC).getValue() + 9) + "-");
        try (Server server = new Server(
                WebApplicationType.SERVLET,
                List.of(),
                "resilience.store.type=file",
                "resilience.store.path=" + Files.writeString(folder.resolve("changes.yml"), unexpired),
                "resilience.rate-limits.Search_All.rate=1/h",
                "resilience.rate-limits.Search_All.standalone=true",
                "resilience.timeouts.pay.duration=1s",
                "resilience.timeouts.pay.standalone=true")) {
            Engine engine = server.bean(Engine.class);
            Map.of(
                            "rate-limits.search-all.rate",
                            "1000/m",
                            "timeouts.pay.duration",
                            "500ms",
                            "http.deny",
                            "user:张三,user:John Smith,user:ＡＣＭＥ,user:Ã©,ip:203.0.113.0/24",
                            TIERS + "金牌",
                            "50/s",
                            TIERS + "vip",
                            "2/s")
                    .forEach((key, value) ->
                            assertThat(Shop.setting(engine, key)).as(key).isEqualTo(value));

            ChangeService changes = server.bean(ChangeService.class);
            assertThat(changes.skipped()).containsOnlyKeys(TIERS + "ｖｉｐ");
            changes.change(Collections.singletonMap(TIERS + "ｖｉｐ", null), Shop.ANN);
            assertThat(changes.skipped()).isEmpty();
            assertThat(Shop.setting(engine, TIERS + "vip")).isEqualTo("2/s");

            changes.rollback(1, Shop.ANN);
            assertThat(changes.count()).isEqualTo(1);
            assertThat(Shop.setting(engine, Shop.LEVEL)).isEqualTo("P3");
        }
    }

    /** The first release took any text as the name of a tier. */
    @Test
    void anOlderTierThatIsNamedLikeAListEntryIsStillATier(@TempDir Path folder) throws IOException {
        String tier = "rate-limits.search.tiers.entries[eu]";
        Path file = Files.writeString(folder.resolve("changes.yml"), """
                format: 1
                changes:
                  %s:
                    value: 5/s
                    origin: run-time change 1 by ann
                history: []
                end: true
                """.formatted(tier));
        Apps.with(Shop.class)
                .withPropertyValues("resilience.store.type=file", "resilience.store.path=" + file)
                .run(context -> assertThat(Shop.setting(context, tier)).isEqualTo("5/s"));
    }

    /** It is the first release's document after a stacked change, entries and an undo. */
    @Test
    void aMigratedDocumentIsReadWholeAndKeepsAllThatTheOlderOneHeld() throws IOException {
        String text = new ClassPathResource("changes-format-2.yml").getContentAsString(StandardCharsets.UTF_8);
        Journal migrated = JournalFormat.read(text);
        Journal older = JournalFormat.read(document());
        assertThat(JournalFormat.write(migrated)).isEqualTo(text);
        assertThat(migrated.steps()).startsWith(older.steps().toArray(Journal.Step[]::new));
        assertThat(migrated.get(Shop.LEVEL).stack().map(Change::value)).containsExactly("P2", "P1", "p3");
        assertThat(migrated.get("http.deny.entries[user:张三]").value()).isEqualTo("not listed");
        assertThat(migrated.steps().get(migrated.steps().size() - 1).undoes()).isEqualTo(3);
    }

    @Test
    void aTimeMayLoseItsQuotesInAnEditor() throws IOException {
        String edited = document().replace("'2036-12-30T05:58:24.267688267Z'", "2036-12-30 13:58:24+08:00");
        assertThat(JournalFormat.read(edited).get(Shop.LEVEL).expires()).isEqualTo("2036-12-30T05:58:24Z");
    }

    @Test
    void aMistakeInAnEditedDocumentIsNamedByItsPath() throws IOException {
        String noOrigin = document().replace("origin: run-time change 9 by ann", "origin:");
        assertThatThrownBy(() -> JournalFormat.read(noOrigin))
                .hasMessageContaining("\"origin\" is missing or malformed under changes.degradation.level");
        String noTime = document().replace("2027-01-02T05:58:23.735441005Z", "2027-01-02 05:58");
        assertThatThrownBy(() -> JournalFormat.read(noTime))
                .hasMessageContainingAll("\"at\" is \"2027-01-02 05:58\" under history[1]", "a time such as");
    }

    @Test
    void anEntryWithAnEditedValueIsRefusedInsteadOfBeingReadAsNotListed() {
        Journal journal =
                new Journal(Map.of("http.deny.entries[user:ann]", new Change("LISTED", "ann", null, null)), List.of());
        assertThatThrownBy(() -> JournalFormat.read(JournalFormat.write(journal)))
                .hasMessageContainingAll("\"LISTED\" under changes.http.deny.entries[user:ann]", "\"not listed\"");
    }

    /** A reader that takes the text in blocks must not split a pair of surrogates, wherever one falls. */
    @Test
    void longTextInAnyScriptComesBackAsItWasStored() {
        for (String start : List.of("", "a")) {
            String value = start + "🎉".repeat(2000) + "𠮷\u0085\u2028\ufeff 张：";
            Journal journal = new Journal(Map.of("http.deny", new Change(value, "code", null, null)), List.of());
            String stored =
                    new String(JournalFormat.write(journal).getBytes(StandardCharsets.UTF_8), StandardCharsets.UTF_8);
            assertThat(JournalFormat.read(stored).get("http.deny").value()).isEqualTo(value);
        }
    }
}
